"""Long columns of stamps are read run by run; that must never differ from reading each row."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loadprint.reading.day_runs import day_runs
from loadprint.reading.stamps import Spelling, read_stamps

ROWS = 2400
FORMS = ["%F %T", "%F %R", "%d.%m.%Y %R", "%FT%TZ", "%FT%T.000+01:00", "%d/%m/%y %R", "%F %R:45"]
ODD = [None, "", "Total", "2024-01-05 24:00:00", "2024-01-05 12:15 AM", "2024-1-5 7:00", "é" * 9]


def spelled(form, step):
    start = datetime(2024, 1, 1)
    return [f"{start + timedelta(minutes=step * row):{form}}" for row in range(ROWS)]


@pytest.mark.parametrize("form", FORMS)
def test_a_plain_column_has_a_run_for_each_day(form):
    cells = spelled(form, 60)
    assert day_runs(pl.Series(cells), cells[0]).sizes.tolist() == [24] * (ROWS // 24)


@given(
    st.sampled_from(FORMS),
    st.sampled_from([1, 15, 60]),
    st.lists(st.tuples(st.integers(0, ROWS - 2), st.sampled_from(ODD)), max_size=2),
)
def test_runs_give_the_same_minutes_as_short_pieces(form, step, faults):
    cells = spelled(form, step)
    for row, odd in faults:
        cells[row : row + 2] = odd, odd and odd.replace("12:", "01:")
    column, spelling = pl.Series(cells), Spelling("ymd" if form.startswith("%F") else "dmy")
    pieces = [read_stamps(column[a : a + 600], spelling) for a in range(0, ROWS, 600)]
    whole = read_stamps(column, spelling)
    np.testing.assert_array_equal(whole.minutes, np.concatenate([p.minutes for p in pieces]))
    if not faults and "+" in form:
        assert set(whole.offsets) == {60}
