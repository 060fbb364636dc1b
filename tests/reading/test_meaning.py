"""Units, channels, registers, quality, gaps and overlaps."""

from datetime import timedelta

import numpy as np
import pytest
from pytest import approx

import loadprint as lp
from tests.reading.files import START, Read, day_of, plain, table, total

VALUES = [value for _, value in day_of()]


def few(*values):
    return list(zip([stamp for stamp, _ in day_of()], values, strict=False))


@pytest.mark.parametrize(
    ("unit", "kwh"),
    [("kW", 1), ("W", 1e-3), ("MW", 1e3), ("kWh", 2), ("Wh", 2e-3), ("MWh", 2e3), ("J", 2 / 3.6e6)],
)
def test_two_half_hours_of_one(read, unit, kwh):
    assert read(table(f"time,Load [{unit}]", "{t},{v}", few(1, 1))).import_kwh == approx(kwh)
    assert read(table("time,value,unit", f"{{t}},{{v}},{unit}", few(1, 1))).import_kwh == approx(
        kwh
    )
    assert read(table("time,kwh", "{t},{v}", few(1, 1)), unit=unit).import_kwh == approx(kwh)


def test_with_no_unit_the_shape_is_read_and_kwh_stay_empty(read):
    got = read(table("time,value", "{t},{v}"))
    assert (got.import_kwh, got.fleet.meters["unit"][0]) == (None, None)
    assert got.fleet.values[0] == approx(VALUES)
    assert got.found == {"no_unit": 1}


def test_columns_side_by_side(read):
    header = "time,Day import kWh,Night import kWh,Export kWh,Net kWh,Reactive kvarh,Gas kWh,Cost"
    got = read(table(header, "{t},{v},0.5,0.25,7,8,9,10"))
    assert (got.import_kwh, got.export_kwh) == approx((total() + 24, 12))
    assert got.file["columns"]["unread"] == ["Net kWh", "Reactive kvarh", "Gas kWh", "Cost"]


def test_a_total_is_not_added_to_its_parts(read):
    rows = [f"{t},{v},1,{v + 1}" for t, v in day_of()]
    got = read("\n".join(["time,Peak kWh,Off-peak kWh,Total kWh", *rows]))
    assert got.import_kwh == approx(total() + 48)


def test_channels_in_rows(read):
    channels = {"Import day": "{v}", "Import night": 0.5, "Export": -0.25, "Net": 7, "Total": 8}
    channels |= {"Reactive import": 9, "Gas": 10}
    rows = "\n".join(f"m1,{{t}},{name},{value}" for name, value in channels.items())
    got = read(table("meter,time,register,kwh", rows))
    assert (got.import_kwh, got.export_kwh) == approx((total() + 24, 12))
    assert got.fleet.values[0] == approx(np.add(VALUES, 0.5))
    assert got.found["left_out"] == 4 * 48


def test_unknown_channels_are_refused_until_they_are_named(read):
    text = table("meter,time,channel,kwh", "m1,{t},1,{v}\nm1,{t},2,3")
    with pytest.raises(lp.InputError, match="--import-channel"):
        read(text)
    got = read(text, import_channel="1", export_channel="2")
    assert (got.import_kwh, got.export_kwh) == approx((total(), 144))


def test_net_values_split_into_import_and_export(read):
    got = read(table("time,net kwh", "{t},{v}", few(0.5, -1.2, 0.7)))
    assert (got.import_kwh, got.export_kwh, got.found["exports"]) == approx((1.2, 1.2, 1))


def test_solar_hours_of_zero_are_behaviour_and_a_day_of_export_is_no_vacancy(read):
    days = [(t, -1.0 if 9 <= t.hour < 16 or t.day == 16 else v) for t, v in day_of(60, 2)]
    fleet = read(plain(days)).fleet
    assert fleet.days["export"].to_list() == [7]
    assert fleet.set_aside["reason"].to_list() == ["exporting"]


def test_a_renamed_value_column_among_several_is_refused(read):
    text = table("meter_id,timestamp,alpha,beta", "m1,{t},{v},3")
    with pytest.raises(lp.InputError, match=r"alpha, beta.*--value-column"):
        read(text)
    assert read(text, value_column="Beta", unit="kWh").import_kwh == 144


def test_downloads_that_share_a_day(write):
    days = day_of(days=3)
    revised = [(days[48][0], 5.0), *days[49:]]
    got = Read([write(plain(days[:96]), "a.csv"), write(plain(revised), "b.csv")])
    assert (got.meters.height, got.usable_days) == (1, 3)
    assert got.import_kwh == approx(total(days[:48] + revised))
    assert got.found == {"duplicate": 48, "conflict": 1}


def test_where_downloads_of_two_steps_overlap_the_finer_is_kept(write):
    hours = [(stamp, 9.0) for stamp, _ in day_of(60, 2)]
    got = Read([write(plain(day_of()), "a.csv"), write(plain(hours), "b.csv")])
    assert got.import_kwh == approx(total() + 24 * 9)


def test_a_short_gap_is_filled_and_an_absent_day_left_out(read):
    days = day_of(days=5)
    got = read(plain(days[:58] + days[60:96] + days[144:200] + days[210:]))
    assert got.fleet.days["date"].dt.day().to_list() == [15, 16, 18]
    assert got.fleet.days["filled"].to_list() == [0, 2, 0]
    assert got.fleet.values[1, 9:13] == approx(np.linspace(days[57][1], days[60][1], 4))
    assert got.found == {"gap_filled": 2, "days_absent": 1, "days_incomplete": 1}


@pytest.mark.parametrize("blank", ["", "-", "NA", "NaN", "null", "-9999"])
def test_blanks_are_absent_not_zero(read, blank):
    got = read(plain([(t, blank if n == 5 else v) for n, (t, v) in enumerate(day_of())]))
    assert got.import_kwh == approx(total() - VALUES[5])
    assert got.found == {"blank": 1, "gap_filled": 1}


@pytest.mark.parametrize("header", ["time,kwh", "time,Register kWh"])
@pytest.mark.parametrize(
    ("values", "code"),
    [
        ((100.0, 100.2, 0, 100.6), "register_glitch"),
        ((100.0, 100.2, 900.0, 100.5, 100.6), "register_glitch"),
        ((5000.0, 5000.3, 0.1, 0.4), "register_reset"),
    ],
)
def test_register_glitches_and_resets(read, header, values, code):
    got = read(table(header, "{t},{v}", few(*values)))
    assert (got.import_kwh, got.found[code]) == approx((0.6, 1))


def test_a_register_gives_the_same_day_as_its_intervals(read):
    counts = np.cumsum([81234.5, *VALUES]).round(2)
    text = plain(list(zip([stamp for stamp, _ in day_of(days=2)], counts, strict=False)))
    assert read(text).fleet.values[0] == approx(VALUES)
    assert read(text, values="intervals").import_kwh == approx(counts.sum())


def test_a_register_that_stands_still_is_known_by_the_others(read):
    counts = [(t, round(8000 + n * 0.3 + v / 10, 3)) for n, (t, v) in enumerate(day_of())]
    got = read(table("time,Import T1 kWh,Import T2 kWh,Export kWh", "{t},{v},4000.5,0.031", counts))
    assert (got.import_kwh, got.export_kwh) == approx((counts[-1][1] - counts[0][1], 0))


@pytest.mark.parametrize(
    "header",
    ["id,time,air,grid,solar", "id,time,out cooling kwh,out total kwh,x", "id,time,kwh,day kwh,x"],
)
def test_a_part_is_never_taken_for_the_whole(read, header):
    with pytest.raises(lp.InputError, match="--value-column"):
        read(table(header, "a,{t},{v},3,1"))


def test_a_register_keeps_the_energy_of_a_long_gap_but_not_as_behaviour(read):
    days = day_of(days=3)
    counts = list(
        zip(
            [t for t, _ in days],
            np.cumsum([900 + days[0][1], *(v for _, v in days[1:])]).round(2),
            strict=True,
        )
    )
    got = read(plain(counts[:60] + counts[80:]))
    assert got.import_kwh == approx(counts[-1][1] - counts[0][1])
    assert got.fleet.days["date"].dt.day().to_list() == [15, 17]


def test_estimated_stuck_and_zero_days_do_not_pass_as_behaviour(read):
    rows = ["time,kwh,status"]
    for stamp, value in day_of(60, 26):
        day = (stamp - START) / timedelta(1)
        value = 0 if day < 8.5 else 0.7 if 11 <= day < 25 else value
        rows.append(f"{stamp},{value},{'Estimated' if 10 <= day < 10.5 else 'Actual'}")
    got = read("\n".join(rows))
    assert [(day - START.date()).days for day in got.fleet.days["date"]] == [9, 25]
    reasons = dict(got.fleet.set_aside["reason"].value_counts().iter_rows())
    assert reasons == {"zero": 8, "incomplete": 1, "estimated": 1, "stuck": 14}
    assert got.found["estimated"] == 12


def test_every_meter_keeps_its_row_even_with_nothing_usable(write):
    meters = {"blank": "", "good": "{v}", "zero": 0}
    rows = [table(None, f"{meter},{{t}},{value}") for meter, value in meters.items()]
    fleet = lp.read_fleet(write("meter,time,kwh\n" + "".join(rows)))
    assert fleet.meters.select("meter_id", "n_days").rows() == [
        ("blank", 0),
        ("good", 1),
        ("zero", 0),
    ]
    assert fleet.slots == 48


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("date,kwh", "{t:%F},{v}", day_of(1440, 30)), "daily or monthly totals"),
        ("month,kwh\n01/01/2024,310\n01/02/2024,280\n01/03/2024,295\n", "daily or monthly totals"),
        (table("meter,date,kwh", "a,{t:%F},{v}", day_of(1440, 3000)), "daily or monthly totals"),
        (table("time,Gas (m3)", "{t},{v}"), "gas"),
        (table("type,time,usage,units", "Natural gas usage,{t},{v},therms"), "no electricity"),
        ("Commodity,Gas\n\n" + table("time,usage", "{t},{v}"), "Gas"),
    ],
    ids=["daily", "monthly", "daily at length", "gas column", "gas rows", "gas title"],
)
def test_totals_and_gas_are_refused_with_what_to_download(read, text, cause):
    with pytest.raises(lp.InputError, match=rf"readings.csv: .*{cause}.*Download"):
        read(text)
