"""Rooftop solar: how it shows in a meter's import, and what it would do to one."""

import numpy as np

from loadprint.arrays import Bools, Floats
from loadprint.fleet.fleet import Fleet
from loadprint.methods.fingerprint.weeks import Weeks

SUNNY_SHARE = 0.08  # of days: a weekday business shows its panels only on bright days off


def sunlit(days: Floats) -> Bools:
    """Days whose middle falls well below every hour of darkness, and below morning and afternoon.

    Hours are the second axis: (days, 24) gives (days,), and (meters, 24, days) gives
    (meters, days). Outdoor lights also leave the day below the night, but leave it flat.
    """
    dark = np.minimum(days[:, :5].min(axis=1), days[:, 20:].min(axis=1))
    noon = days[:, 11:14].sum(axis=1) / 3
    return (noon < 0.6 * dark) & (noon <= 0.75 * np.minimum(days[:, 8], days[:, 16]))


def shows_solar(weeks: Weeks) -> Bools:
    """Which meters' import is hollowed out by panels."""
    count = weeks.held.sum(axis=(1, 2))
    sunny = sunlit(weeks.days).sum(axis=1)
    # Street lights draw nothing at any noon; panels have dull days.
    ever_by_day = weeks.days[:, 12].max(axis=1) > 0.05
    return (sunny >= np.maximum(SUNNY_SHARE * count, 2)) & ever_by_day


def with_solar(fleet: Fleet, shares: Floats, draws: Floats) -> Fleet:
    """An hourly fleet's import if panels made these ``shares`` of each meter's load.

    ``draws``, uniform and of shape (meters, 3), set each meter's seasons, noon and weather.
    """
    seasons, noon, weather = draws[fleet.owners].T
    summer = np.cos(2 * np.pi * (fleet.day_numbers - 172) / 365.25) * (2 * seasons - 1)
    hours = np.arange(24, dtype=np.float32) + 0.5
    from_noon = hours - (11.8 + 1.6 * noon)[:, None].astype(np.float32)
    from_noon /= (6 + 3 * summer)[:, None].astype(np.float32)
    sky = np.random.default_rng(0).beta(2, 1, 1009)
    clear = sky[(fleet.day_numbers + (1009 * weather).astype(int)) % 1009] * (1 + 0.4 * summer)
    sun = np.cos(np.pi / 2 * from_noon.clip(-1, 1)).clip(0)
    sun *= np.sqrt(sun) * clear[:, None].astype(np.float32)
    size = shares * fleet.meter_means(fleet.values.sum(axis=1)) / fleet.meter_means(sun.sum(axis=1))
    sun *= size[fleet.owners, None].astype(np.float32)
    return Fleet(np.maximum(fleet.values - sun, 0), fleet.days, fleet.meters, weekend=fleet.weekend)
