"""Bad input and limits: a quick refusal that names the place and the cause."""

import contextlib
import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import loadprint as lp
from loadprint.reading import tables
from loadprint.reading.labels import read_labels
from tests.reading.files import day_of, plain
from tests.reading.test_formats import NEM12, feed
from tests.reading.test_spellings import SAVED

LINES = plain(day_of(days=2)).splitlines()


@pytest.mark.parametrize("line", [2, 3, 50, 97])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("m1,2024-01-15 03:00:00,abc", "'abc' in kwh is not a number"),
        ("m1,2024-01-15 03:00:00,inf", "too large"),
        ("m1,2024-01-15 03:00:00,0,5", "more than the header's 3 cells"),
        ("m1,2024-02-30 03:00:00,0.5", "'2024-02-30 03:00:00' is not a date"),
        ("m1,9999-01-15 03:00:00,0.5", "from 1950 to 2099"),
        ("m1,soon,0.5", "'soon' is not a date"),
        ("m1,,0.5", "no date and time"),
        (",2024-01-15 03:00:00,0.5", "no meter id"),
    ],
)
def test_a_row_that_cannot_be_read_is_refused_with_its_line(write, monkeypatch, row, message, line):
    monkeypatch.setattr(tables, "PART_READINGS", 20)
    path = write("\n".join([*LINES[: line - 1], row, *LINES[line:]]))
    with pytest.raises(lp.InputError, match=rf"readings.csv, line {line}: .*{message}"):
        lp.read_fleet(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("meter_id,timestamp,kwh\n", "no readings"),
        ("meter_id,label\na,b\nc,d\n", "no column holds dates"),
        ("time,kwh\n2024-01-15 00:00,\n2024-01-15 01:00,\n", "none has a value"),
        (bytes(range(256)) * 9, "not text"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (gzip.compress("\n".join(LINES).encode())[:-30], "damaged"),
        ("\n".join([*LINES[:70], 'm1,"2024', *LINES[70:]]), "line 71: a quotation mark"),
        (
            "time,kwh\n"
            + "".join(f"2024-01-15 00:{s // 60:02}:{s % 60:02},1\n" for s in range(0, 600, 10)),
            "less than a minute",
        ),
        ("x" * (17 << 20), "over 16 MB long"),
        ("," * 100_001, "more than 100,000 columns"),
        (gzip.compress(b"2024-01-15 00:00,1\n" * 3000 + b"\n" * (200 << 20)), "unpacks to more"),
    ],
    ids=range(13),
)
def test_files_that_cannot_be_read(write, content, message):
    with pytest.raises(lp.InputError, match=rf"readings.csv.*{message}"):
        lp.read_fleet(write(content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unit": "therms"}, "one of Wh, kWh"),
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"weekend": "mon,thu"}, "days in a row"),
        ({"start": "yesterday"}, "not a date"),
        ({"stamp": "middle"}, "'start' or 'end'"),
        ({"value_column": "watts"}, "no column 'watts', only meter_id, timestamp, kwh"),
        ({"zone": "UTC"}, "no reading option 'zone'"),
        ({"meters": {"meter_id": ["m1"], "shift": [1]}}, "shift_hours"),
    ],
)
def test_bad_options(write, options, message):
    with pytest.raises(lp.InputError, match=message):
        lp.read_fleet(write("\n".join(LINES)), **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(lp.InputError, match="no such file"):
        lp.read_fleet(tmp_path / "absent.csv")


def test_only_days_with_readings_take_memory(read):
    got = read(plain(day_of(1)) + "m1,2099-12-31 00:00:00,1\n")
    assert (got.usable_days, got.fleet.set_aside.height) == (1, 1)


SEEDS = [text.encode() if isinstance(text, str) else text for text in (*SAVED.values(),)]
SEEDS += [NEM12.encode(), feed(hours=4).encode()] * 12
EDITS = st.lists(
    st.tuples(
        st.integers(0, 5000),
        st.integers(0, 30),
        st.binary(max_size=3) | st.text('0123456789,;.:-/ "\n<>eT', max_size=12).map(str.encode),
    ),
    min_size=1,
    max_size=4,
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SEEDS), EDITS)
def test_damaged_files_are_refused_or_give_a_sound_fleet(write, content, edits):
    for place, length, insert in edits:
        place %= len(content) + 1
        content = content[:place] + insert + content[place + length :]
    path = write(content)
    with contextlib.suppress(lp.InputError):
        assert read_labels(path)["label"].null_count() == 0
    with contextlib.suppress(lp.InputError):
        fleet = lp.read_fleet(path)
        assert ((fleet.values >= 0) & (fleet.values < float("inf"))).all()
        assert fleet.counts.sum() == len(fleet.values) == fleet.days.height
