"""Long spells in which nobody seems to use the premises."""

import numpy as np

from loadprint.arrays import Bools, ranges
from loadprint.fleet.fleet import Fleet
from loadprint.methods.fingerprint.weeks import Weeks, by_weeks, quantiles

VACANT_WEEKS = 10  # longer than most school holidays


def vacant_weeks(weeks: Weeks) -> Bools:
    """Weeks within a long run of idle ones: shape (meters, weeks).

    A week is idle if its working day is nearly flat and well below the meter's busy weeks, or
    if it uses under a tenth of what they do. An electrically heated home in summer is neither.
    """
    days, held = weeks.working_weeks
    level, height = days.mean(axis=1), np.ptp(days, axis=1)
    busy = quantiles(np.stack([level, height], axis=1), held, (0.92,))
    flat = (height < 0.2 * busy[:, 1]) & (height < 0.6 * level) & (level < 0.6 * busy[:, 0])
    idle = flat | (level < 0.1 * busy[:, 0])
    # Runs of idle weeks are numbered across all meters; weeks with no working day join them.
    breaks = ~idle
    breaks[:, 0] = True
    run = np.cumsum(breaks).reshape(idle.shape)
    lengths = np.bincount(run.ravel(), weights=(idle * held).ravel())
    return idle & (lengths[run] >= VACANT_WEEKS)


def vacant_days(fleet: Fleet) -> Bools:
    """Which of the fleet's days lie in a vacant spell."""
    vacant = np.zeros(len(fleet.values), dtype=bool)
    hourly = fleet.regrid(24)
    hourly = hourly if hourly.counts.all() else hourly[hourly.counts > 0]
    for meters, weeks, week_of_day in by_weeks(hourly):
        counts = hourly.counts[meters]
        owners = np.repeat(np.arange(len(meters)), counts)
        vacant[ranges(hourly.offsets[meters], counts)] = vacant_weeks(weeks)[owners, week_of_day]
    return vacant
