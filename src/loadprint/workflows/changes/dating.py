"""The day on which a change happened, given roughly when."""

import numpy as np

from loadprint.arrays import Bools, Floats, Ints

#: Days are compared with the same weekday this many days earlier.
LAGS = (7, 14, 28, 56, 364)
_SIDE_DAYS = 126


def date_change(values: Floats, dates: Ints, days_off: Bools, about: int, within: int) -> int:
    """The first day of one meter's new state, at most ``within`` days from ``about``.

    It is the day at which undoing the change best brings days back to those of earlier weeks. A
    holiday has another shape than the change and is soon reversed, so it draws the date little.
    """
    logs = np.log(values / values.mean() + 0.02)
    since = dates - about
    grid = np.full((2 * (within + LAGS[-1]) + 1, 24), np.nan, np.float32)
    places = since + len(grid) // 2
    inside = (places >= 0) & (places < len(grid))
    grid[places[inside]] = logs[inside]

    change = np.zeros_like(grid)
    for kind in (days_off, ~days_off):
        near = kind & (np.abs(since) < _SIDE_DAYS)
        before, after = logs[near & (since < 0)], logs[near & (since >= 0)]
        if len(before) and len(after):
            change[places[inside & kind]] = np.median(after, axis=0) - np.median(before, axis=0)

    choices = places[np.abs(since) <= within]
    gains = np.zeros(len(choices))
    for lag in LAGS if len(choices) else ():
        first, last = choices[0], choices[-1] + lag
        moved = grid[first:last] - grid[first - lag : last - lag]
        gain = np.einsum("ds->d", np.abs(moved) - np.abs(moved - change[first:last]))
        running = np.r_[0, np.nan_to_num(gain).cumsum()]
        gains += running[choices - first + lag] - running[choices - first]
    return about + int(choices[gains.argmax()]) - len(grid) // 2 if len(choices) else about
