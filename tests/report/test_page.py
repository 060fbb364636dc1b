"""The page and its table, in a real browser."""

import numpy as np
import polars as pl
import pytest

from loadprint.report import canvas, page
from loadprint.report.page import Card, Column, writing
from loadprint.report.wording import percent

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '"><b>bold</b>',
    "{{ 7 * 7 }} &amp; <!--",
    "$x^$ \\$ 電気",
    "=1+1",
]
COLUMNS = [Column("id", "Meter"), Column("kwh", "kWh", "+,.0f"), Column("p", "Share", ".0%", True)]


def write(path, table):
    with writing(path, "Meters") as report:
        report.section("All")
        report.table(table, COLUMNS, "meters")
    return path


def column(tab, number):
    return tab.locator(f"tbody td:nth-child({number})").all_text_contents()


@pytest.fixture
def sixty(tmp_path):
    kwh = [None if number == 7 else (number - 20) * 250.0 for number in range(60)]
    table = pl.DataFrame({"id": [f"m{number}" for number in range(60)], "kwh": kwh, "p": 0.5})
    return write(tmp_path / "r.html", table.sort("id"))


def test_numbers_sort_by_value_with_blanks_last_and_ids_naturally(opened, sixty):
    tab = opened(sixty)
    tab.get_by_role("button", name="kWh").click()
    assert column(tab, 2)[:2] == ["-5,000", "-4,750"]
    tab.get_by_role("button", name="kWh").press("Enter")
    assert column(tab, 2)[:2] == ["+9,750", "+9,500"]
    tab.get_by_role("button", name="Next").click(click_count=2)
    assert column(tab, 1)[-2:] == ["m0", "m7"]
    assert tab.get_by_role("status").text_content() == "51 to 60 of 60 meters"
    assert tab.get_by_role("button", name="Next").is_disabled()
    tab.get_by_role("button", name="Meter").click()
    assert column(tab, 1) == [f"m{number}" for number in range(25)]


def test_search_reaches_every_page_and_needs_every_word(opened, sixty):
    tab = opened(sixty)
    tab.get_by_role("searchbox").fill("M5  ,750")
    assert column(tab, 1) == ["m5", "m51", "m55", "m59"]
    tab.get_by_role("searchbox").fill(".*")
    assert column(tab, 1) == []
    assert tab.get_by_role("status").text_content() == "Nothing matches."


def test_without_scripts_the_first_rows_show_and_no_dead_controls(opened, sixty):
    tab = opened(sixty, java_script_enabled=False)
    assert column(tab, 1)[:3] == ["m0", "m1", "m10"]
    assert tab.get_by_role("status").text_content() == "1 to 25 of 60 meters"
    assert not tab.locator("input:visible, button:visible").count()


def test_print_drops_the_controls_and_keeps_the_count(opened, sixty):
    tab = opened(sixty)
    tab.emulate_media(media="print")
    assert not tab.locator("input:visible, .pager button:visible").count()
    assert tab.get_by_role("status").is_visible()


@pytest.mark.parametrize("scripts", [True, False])
def test_users_text_stays_text(opened, tmp_path, scripts):
    with writing(tmp_path / "r.html", HOSTILE[0]) as report:
        report.points += HOSTILE
        report.section("All")
        figure, panels = canvas.small_multiples(len(HOSTILE), 2)
        for axes, text in zip(panels, HOSTILE, strict=True):
            canvas.set_title(axes, text)
        report.cards([Card(HOSTILE[2], {"Class": HOSTILE[1]}, HOSTILE, figure)], 1, "{}")
        report.table(pl.DataFrame({"id": HOSTILE}), COLUMNS, "meters")
    tab = opened(tmp_path / "r.html", java_script_enabled=scripts)
    assert column(tab, 1) == tab.locator("#summary li").all_text_contents() == HOSTILE
    assert tab.locator("article p").all_text_contents() == HOSTILE
    assert (tab.title(), tab.locator("img").count(), tab.locator("b").count()) == (HOSTILE[0], 1, 0)
    tab.goto(tab.locator("img").get_attribute("src"))
    assert set(HOSTILE) <= set(tab.locator("text").all_text_contents())


def test_a_table_and_cards_past_the_room_are_cut_and_the_page_says_so(
    opened, tmp_path, monkeypatch
):
    monkeypatch.setattr(page, "TABLE_ROOM", 50_000)
    ids = [np.random.default_rng(number).bytes(40).hex() for number in range(3000)]
    with writing(tmp_path / "r.html", "Meters") as report:
        report.room = 80_000
        report.section("All")
        report.cards((Card("m", {}, [], canvas.new_figure()[0]) for _ in ids), 3000, "Plots: {}")
        report.table(pl.DataFrame({"id": ids}), COLUMNS, "meters")
    tab = opened(tmp_path / "r.html")
    kept = tab.get_by_role("status").text_content().split()[-2]
    assert tab.locator("#left-out li").all_text_contents() == [
        f"Plots: {tab.locator('article').count()}, of 3,000.",
        f"The table under “All” has its first {kept} meters, of 3,000.",
    ]
    assert (tmp_path / "r.html").stat().st_size < 100_000


def test_a_failure_leaves_the_earlier_report(sixty):
    before = sixty.read_bytes()
    with pytest.raises(KeyboardInterrupt), writing(sixty, "Another"):
        raise KeyboardInterrupt
    assert sixty.read_bytes() == before


def test_a_share_is_never_rounded_to_none_or_all():
    shares = [0, 0.001, 0.256, 0.999, 1]
    assert list(map(percent, shares)) == ["0%", "under 1%", "26%", "over 99%", "100%"]
