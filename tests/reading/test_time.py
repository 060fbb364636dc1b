"""Clock changes, stamp conventions, date order, zones and steps."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from pytest import approx

import loadprint as lp
from tests.reading.files import START, Read, day_of, plain, table, total

VALUES = [value for _, value in day_of()]
AUTUMN, SPRING = datetime(2024, 11, 3), datetime(2024, 3, 10)


@pytest.mark.parametrize("second", [0.38, 0.5])
def test_a_repeated_autumn_hour_is_summed_in_totals_and_averaged_in_the_day(read, second):
    day = day_of(60, start=AUTUMN)
    got = read(plain([*day[:2], (day[1][0], second), *day[2:]]))
    assert got.import_kwh == approx(total(day) + second)
    assert got.fleet.values[0, :3] == approx([0.01, (0.38 + second) / 2, 0.75])
    assert got.found == {"clock_change": 1}


@pytest.mark.parametrize(("start", "hour"), [(START, 1), (AUTUMN, 14)])
def test_any_other_repeat_is_a_duplicate(read, start, hour):
    day = day_of(60, start=start)
    got = read(plain([*day, day[hour]]))
    assert got.import_kwh == approx(total(day))
    assert got.found == {"duplicate": 1}


@pytest.mark.parametrize("one_file", [True, False])
def test_an_autumn_day_downloaded_twice_still_has_25_hours(write, one_file):
    day = day_of(30, start=AUTUMN)
    long_day = [*day[:4], *[(stamp, 2.0) for stamp, _ in day[2:4]], *day[4:]]
    parts = [long_day * 2] if one_file else [long_day] * 2
    got = Read([write(plain(part), f"{n}.csv") for n, part in enumerate(parts)])
    assert got.import_kwh == approx(total(day) + 4)


def test_the_same_night_hour_in_two_files_is_a_duplicate(write):
    day = day_of(60, start=AUTUMN)
    got = Read([write(plain(day[:2]), "a.csv"), write(plain(day[1:]), "b.csv")])
    assert got.import_kwh == approx(total(day))


def test_a_spring_gap_shifts_nothing(read):
    days = day_of(60, 2, SPRING)
    got = read(plain(days[:3] + days[4:]))
    assert got.fleet.values[1] == approx([value for _, value in days[24:]])
    assert got.fleet.values[0, 3] == approx((days[2][1] + days[4][1]) / 2)
    assert got.found == {"clock_change": 1}


@pytest.mark.parametrize("wide", [True, False])
@pytest.mark.parametrize(("first", "count"), [(date(2024, 3, 31), 46), (date(2024, 10, 27), 50)])
def test_numbered_days_of_46_and_50_half_hours(read, first, count, wide):
    days = {first: [*VALUES, 2.0, 3.0][:count], first + timedelta(1): VALUES}
    if wide:
        lines = ["date," + ",".join(f"HH{n}" for n in range(1, 51))]
        lines += [f"{day}," + ",".join(map(str, values)) for day, values in days.items()]
    else:
        lines = ["date,period,value"]
        lines += [f"{d},{n},{v}" for d, values in days.items() for n, v in enumerate(values, 1)]
    got = read("\n".join(lines), unit="kWh")
    assert got.import_kwh == approx(sum(map(sum, days.values())))
    assert got.fleet.values[0, 24] == approx(VALUES[24 + count - 48])
    assert got.fleet.values[1] == approx(VALUES)
    assert got.found == {"clock_change": 1}


def _with_24(text):
    return text.replace("2024-01-16,00:00", "2024-01-15,24:00")


@pytest.mark.parametrize(
    ("text", "stamp"),
    [
        (table("date,time,kwh", "{t:%F},{t:%R},{v}"), "start"),
        (table("date,time,kwh", "{e:%F},{e:%R},{v}"), "end"),
        (table("date,time,kwh", "{t:%F},{e:%R},{v}"), "end"),
        (table("timestamp,kwh", "{t:%F} {e:%R},{v}", day_of()), "end"),
        (_with_24(table("date,time,kwh", "{e:%F},{e:%R},{v}")), "end"),
        (
            "date,interval,kwh\n"
            + "".join(f"2024-01-15,{n},{v}\n" for n, v in enumerate(VALUES, 1)),
            "numbered",
        ),
    ],
    ids=["starts", "ends", "same date", "same date in one cell", "24:00", "from 1"],
)
def test_stamp_conventions_give_the_same_day(read, text, stamp):
    got = read(text)
    assert got.fleet.days["date"].to_list() == [START.date()]
    assert got.fleet.values[0] == approx(VALUES)
    assert got.file["stamp"] == stamp


@pytest.mark.parametrize("years", [(2024, 2021), (2021, 2024)])
@pytest.mark.parametrize("stamp", ["t", "e"])
def test_where_the_sample_is_cut_says_nothing_of_the_stamps(write, years, stamp):
    for digits in range(16):
        rows = [
            table(
                None,
                f"m{year}{'x' * digits},{{{stamp}}},{{v}}",
                day_of(60, 30, datetime(year, 1, 1)),
            )
            for year in years
        ]
        readings = lp.scan_fleet(write("meter_id,timestamp,kwh\n" + "".join(rows)))
        assert readings.plan.files[0]["stamp"] == {"t": "start", "e": "end"}[stamp]


def test_the_stamp_convention_can_be_overridden(read):
    assert read(plain(day_of()), stamp="end").first_start == START - timedelta(minutes=30)
    ends = table("timestamp,kwh", "{e},{v}")
    assert read(ends, stamp="start").first_start == START + timedelta(minutes=30)


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d-%m-%y", "%y-%m-%d"])
def test_the_date_order_is_the_one_that_makes_days_continuous(read, form):
    week = day_of(60, 7, datetime(2024, 3, 1))
    got = read(table("time,kwh", f"{{t:{form} %R}},{{v}}", week))
    assert (got.first_start, got.usable_days) == (datetime(2024, 3, 1), 7)


def test_one_ambiguous_day_is_refused_unless_its_siblings_settle_it(write):
    def day(number):
        text = table(
            "id,time,kwh", "a,{t:%d/%m/%Y %R},{v}", day_of(start=datetime(2024, 4, number))
        )
        return write(text, f"{number}.csv")

    with pytest.raises(lp.InputError, match=r"(?s)03/04/2024 is the only one.*--date-order"):
        Read(day(3))
    assert Read(day(3), date_order="mdy").first_start == datetime(2024, 3, 4)
    assert Read([day(2), day(3)]).first_start == datetime(2024, 4, 2)
    assert Read([day(3), day(23)]).first_start == datetime(2024, 4, 3)


def test_the_date_order_comes_from_all_rows_not_the_sample(read):
    days = [day_of(1, start=datetime(2024, 2, day)) for day in (1, 20, 3)]
    got = read(table("time,kwh", "{t:%m/%d/%Y %R},{v}", [row for day in days for row in day]))
    assert got.fleet.days["date"].dt.day().to_list() == [1, 3, 20]


def test_utc_needs_a_zone_and_then_follows_the_local_clock(read):
    text = table("timestamp,kwh", "{t:%FT%T}Z,{v}", day_of(60, 2, datetime(2024, 3, 9, 5)))
    with pytest.raises(lp.InputError, match="--timezone"):
        read(text)
    got = read(text, timezone="America/New_York")
    assert (got.first_start, got.last_start) == (datetime(2024, 3, 9), datetime(2024, 3, 11))
    assert read(text, timezone="+05:30").first_start == datetime(2024, 3, 9, 10, 30)


def test_a_british_year_is_local_though_it_starts_and_ends_at_plus_zero(read):
    stamps = pl.datetime_range(
        date(2023, 1, 1), date(2023, 12, 31), "1h", time_zone="Europe/London", eager=True
    )
    rows = (f"{stamp.isoformat()},{1 + stamp.hour % 5}\n" for stamp in stamps)
    got = read("start,kwh\n" + "".join(rows))
    assert got.fleet.values[200] == approx([1 + hour % 5 for hour in range(24)])


def test_a_column_gives_each_meter_its_zone(read):
    rows = [
        table(None, f"{meter},{{t:%FT%T}}Z,{zone},{{v}}")
        for meter, zone in (("a", "Asia/Tokyo"), ("b", "America/Lima"))
    ]
    got = read("meter,timestamp,timezone,kwh\n" + "".join(rows))
    assert got.meters["first_start"].to_list() == [START + timedelta(hours=h) for h in (9, -5)]


def test_the_meters_table_corrects_clocks_and_excludes_periods(write):
    july = datetime(2024, 7, 1)
    paths = [write(plain(day_of(60, 4, july), meter), f"{meter}.csv") for meter in "abcd"]
    settings = write(
        "Meter ID;Time zone;stamped_in;shift_hours;exclude_from;exclude_to\n"
        "a;;;-1,5;;\nb;Europe/Paris;+01:00;;;\nc;America/Lima;UTC;;;\n"
        "d;;;;2024-07-02;2024-07-02\nd;;;;2024-07-04;\ne;;;1;;\n",
        "meters.csv",
    )
    got = Read(paths, meters=settings)
    assert got.meters["first_start"].to_list() == [
        july + timedelta(hours=h) for h in (-1.5, 1, -5, 0)
    ]
    assert got.fleet[3].days["date"].dt.day().to_list() == [1, 3]
    assert (got.found["excluded"], got.found["settings_unused"]) == (48, 1)


def test_each_stretch_is_read_at_its_own_step(read):
    hourly = [(stamp, 2 + n % 3) for n, (stamp, _) in enumerate(day_of(60))]
    quarters = day_of(15, start=START + timedelta(1))
    got = read(table("time,kw", "{t},{v}", hourly + quarters))
    assert got.import_kwh == approx(total(hourly) + total(quarters) / 4)
    by_hour = np.reshape([value for _, value in quarters], (24, 4)).mean(axis=1)
    assert got.fleet.values[1] == approx(by_hour)
    assert got.found == {"step_change": 1}


def test_end_stamps_across_a_change_of_step(read):
    hours, quarters = day_of(60), day_of(15, start=START + timedelta(1))
    text = table("end,kw", "{e},{v}", hours) + table(None, "{e},{v}", quarters)
    assert read(text).import_kwh == approx(total(hours) + total(quarters) / 4)


def test_meters_with_different_steps_share_the_grid_that_all_reach(write):
    got = Read([write(plain(day_of(step), f"m{step}"), f"{step}.csv") for step in (10, 15)])
    assert got.meters["interval_minutes"].to_list() == [10, 15]
    assert got.fleet.slots == 48
    assert got.fleet.values.sum(axis=1) == approx([total(day_of(10)), total(day_of(15))])
    assert "mixed_steps" in got.found


@pytest.mark.parametrize("minutes", [1, 2, 8, 20, 45])
def test_any_step_up_to_an_hour_keeps_its_energy(read, minutes):
    got = read(plain(day_of(minutes)))
    assert (got.interval_minutes, got.fleet.slots % 24) == (minutes, 0)
    assert got.fleet.values.sum() == approx(total(day_of(minutes)))


def test_stamps_a_little_off_are_the_round_time(read):
    drifting = [(t + timedelta(seconds=n * 13 % 70), v) for n, (t, v) in enumerate(day_of())]
    assert read(plain(drifting)).fleet.values[0] == approx(VALUES)


def test_from_to_and_weekend(write):
    path = write(plain(day_of(60, 7)))
    fleet = lp.read_fleet(path, start="2024-01-17", end=date(2024, 1, 20), weekend="sat,fri")
    assert fleet.days["date"].dt.day().to_list() == [17, 18, 19, 20]
    assert fleet.is_weekend.tolist() == [False, False, True, True]
    assert fleet.period_chosen
    with pytest.raises(lp.InputError, match="chosen period"):
        lp.read_fleet(path, start="2025-01-01")
