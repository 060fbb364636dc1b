"""NEM12, Green Button and EnergyPlus."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from pytest import approx

import loadprint as lp
from benchmarks import exports
from tests.reading.files import Read, day_of, total

VALUES = ",".join(str(value) for _, value in day_of())
NEM12 = f"""100,NEM12,202401170000,MDP,RETAILER
200,6001234567,E1B1Q1,1,E1,N1,S1,kWh,30,20240401
300,20240115,{VALUES},A,,,20240116010000,
300,20240116,{VALUES},V,,,20240117010000,
400,1,20,S14,1,
400,21,48,A,,
500,O,S01,20240116120000,
200,6001234567,E1B1Q1,2,B1,N1,S1,Wh,15,
300,20240115,{",".join(["250"] * 96)},A,,,,
200,6001234567,E1B1Q1,3,Q1,N1,S1,kVArh,30,
300,20240115,{VALUES},A,,,,
900
"""


def feed(start=1710057600, hours=48, clock="360E2000", kind=0, uom=72, seconds=3600):
    """Two channels in tenths of a Wh, each reading worth its place in the feed plus one."""

    def entry(own, content, *related):
        links = "".join(f'<link rel="related" href="{link}"/>' for link in related)
        return f'<entry><link rel="self" href="{own}"/>{links}<content>{content}</content></entry>'

    def tags(name, **fields):
        return f"<e:{name}>{''.join(f'<e:{k}>{v}</e:{k}>' for k, v in fields.items())}</e:{name}>"

    point = "/UsagePoint/5551234"
    entries = [entry(point, tags("UsagePoint", ServiceCategory=f"<e:kind>{kind}</e:kind>"))]
    if clock:
        rules = {"dstStartRule": clock, "dstEndRule": "B40E2000", "dstOffset": 3600}
        entries.append(entry("/Time/1", tags("LocalTimeParameters", tzOffset=-28800, **rules)))
    for flow in (19, 1):
        readings = "".join(
            f"<e:IntervalReading>{tags('timePeriod', duration=seconds, start=start + seconds * n)}"
            f"<e:value>{(n + 1) * (10_000 if flow == 1 else 10)}</e:value></e:IntervalReading>"
            for n in range(hours)
        )
        own = f"{point}/MeterReading/{flow}"
        entries.insert(
            1, entry(f"{own}/IntervalBlock/1", f"<e:IntervalBlock>{readings}</e:IntervalBlock>")
        )
        entries.append(entry(own, tags("MeterReading"), f"/Type/{flow}"))
        about = tags("ReadingType", flowDirection=flow, powerOfTenMultiplier=-1, uom=uom)
        entries.append(entry(f"/Type/{flow}", about))
    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:e="http://naesb.org/espi"'
    return f'<?xml version="1.0"?>\n<feed {spaces}>{"".join(entries)}</feed>'


@pytest.mark.parametrize(
    "text",
    [
        NEM12,
        NEM12.split("\n", 1)[1],
        NEM12.replace(",A,,,,", ",A").replace(",30,20240401", ",30"),
        NEM12.replace("\n", ",,,\r\n"),
    ],
    ids=["whole", "no 100 record", "no optional fields", "padded by a spreadsheet"],
)
def test_nem12(read, text):
    got = read(text)
    assert (got.meter_id, got.import_kwh, got.export_kwh) == ("6001234567", approx(2 * total()), 24)
    assert (got.found["estimated"], got.found["left_out"], got.usable_days) == (20, 48, 1)


def test_nem12_agrees_with_nemreader(write):
    import nemreader

    path = write(NEM12)
    theirs = nemreader.NEMFile(str(path)).nem_data().readings["6001234567"]["E1"]
    ours = Read(path)
    assert ours.first_start == theirs[0].t_start
    assert ours.fleet.values[0] == approx([reading.read_value for reading in theirs[:48]])


def test_nem12_is_in_market_time(read):
    assert read(NEM12, timezone="Australia/Sydney").first_start == datetime(2024, 1, 15, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "kWh,30",
            "kWh,15",
            "line 3: the day has 48 values, but line 2 declares 15 minutes, which makes 96",
        ),
        ("20240116,0.01", "20240116,one", "line 4: 'one'"),
        ("300,20240116", "300,20241316", "line 4: .*date"),
        ("400,21,48", "400,21,49", "line 6: the 400 record"),
        ("NEM12", "NEM13", "NEM13"),
    ],
)
def test_broken_nem12(read, old, new, message):
    with pytest.raises(lp.InputError, match=message):
        read(NEM12.replace(old, new))


@pytest.mark.parametrize("start", [datetime(2024, 3, 9, 8), datetime(2024, 11, 2, 7)])
def test_green_button_follows_its_own_clock_rules(read, start):
    start = start.replace(tzinfo=UTC)
    got = read(feed(int(start.timestamp()), 72), "usage.xml")
    assert (got.meter_id, got.import_kwh, got.export_kwh) == (
        "5551234",
        approx(2628),
        approx(2.628),
    )
    for hour in (5, 25, 28, 40):
        local = (start + timedelta(hours=hour)).astimezone(ZoneInfo("America/Los_Angeles"))
        if local.hour != 1:
            assert got.fleet.values[local.day - start.day, local.hour] == approx(hour + 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (feed(clock=None), "--timezone"),
        (feed(kind=1, uom=169), "gas"),
        (feed(seconds=86400), "daily or monthly"),
        (feed()[:-20], "damaged"),
        (feed().replace("<feed", '<!DOCTYPE feed [<!ENTITY a "b">]><feed'), "DTD or entities"),
        ("<a>" * 60 + "</a>" * 60, "nested more than 50"),
        ("<html><body>Please sign in</body></html>", "not Green Button"),
    ],
    ids=["no clock", "gas", "daily", "cut short", "entities", "deep", "a web page"],
)
def test_green_button_refusals(read, text, message):
    with pytest.raises(lp.InputError, match=rf"usage.xml: .*{message}"):
        read(text, "usage.xml")


def test_energyplus(write, tmp_path):
    header = (
        "Date/Time,Fans:Electricity [J](Hourly),Electricity:Facility [J](Hourly),"
        "Gas:Facility [J](Hourly),Electricity:Facility [J](Monthly)"
    )
    rows = [
        f" 01/{day:02}  {hour:02}:00:00,5,{3.6e6 * (day + hour % 4)},7"
        for day in (2, 3, 1)
        for hour in range(1, 25)
    ]
    for city in ("lima", "oslo"):
        write("\n".join([header, *rows]) + ",99", f"{city}/eplusout.csv")
    got = Read(tmp_path)
    assert got.meters["meter_id"].to_list() == ["lima/eplusout", "oslo/eplusout"]
    assert (got.first_start, got.first_start.strftime("%A")) == (datetime(2017, 1, 1), "Sunday")
    assert got.fleet.values[:3, :4].tolist() == [[2, 3, 4, 1], [3, 4, 5, 2], [4, 5, 6, 3]]
    assert Read(tmp_path, year=2021).first_start.year == 2021


def test_real_exports(public_data):
    for case in exports.cases():
        assert exports.outcome(case) == ("refused" if case["must"] == "refuse" else "right"), case
