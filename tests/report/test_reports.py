"""Every report, from real results on simulated meters with awkward names."""

import json
import subprocess
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest

import loadprint as lp
from loadprint.report import pages, plots
from loadprint.report.evidence import gather
from tests.helpers import simulated

NAMES = {"home": "<b>home</b>", "shop": "_$shop^$", "office": "</script>office"}
PREFIX = "<img src=x onerror=alert(1)>$^$"


@pytest.fixture(scope="module")
def case():
    """A fleet and its register, in which the first shop is down as a home."""
    plain, y = simulated(36, 35, kinds=tuple(NAMES))
    ids = PREFIX + plain.ids
    fleet = lp.Fleet.from_days(plain.values, ids[plain.owners], plain.days["date"].to_numpy())
    labels = pl.DataFrame({"meter_id": fleet.ids, "label": [NAMES[kind] for kind in y]})
    labels[int(np.argmax(y == "shop")), "label"] = NAMES["home"]
    return fleet, labels


@pytest.fixture(scope="module")
def evaluation(case):
    return lp.evaluate(*case, folds=2)


@pytest.fixture(scope="module")
def classified(case):
    return lp.train(*case).classify(case[0])


@pytest.fixture(scope="module")
def leads(case):
    prices = pl.DataFrame(
        {"label": NAMES.values(), "tariff": list("abb"), "price": [0.2, 0.3, 0.3]}
    )
    # How many leads so small a fleet yields is the audit's affair; the pages need some.
    table = lp.audit(*case, classes=prices)
    return table.with_columns(flagged=pl.int_range(pl.len()) < 2, expected_money=pl.lit(70.0))


@pytest.fixture(scope="module")
def changed():
    fleet, _ = simulated(8, 365, kinds=("supermarket",))
    halved = (fleet.owners == 2) & (fleet.day_numbers >= fleet.day_numbers[180])
    values = fleet.values * np.where(halved, 0.5, 1)[:, None]
    fleet = lp.Fleet.from_days(values, PREFIX + fleet.ids[fleet.owners], fleet.days["date"])
    return fleet, lp.changes(fleet)


@pytest.fixture
def shown(opened, tmp_path):
    """Write a report and open it. No name may have become markup."""

    def show(report, *results):
        report(tmp_path / "r.html", *results)
        tab = opened(tmp_path / "r.html")
        assert tab.locator("h2").first.text_content() == "Summary"
        assert not tab.locator("b, img:not([src^='data:image/svg'])").count()
        return tab

    return show


def headlines(tab):
    texts = (tab.locator(f".headlines {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(*texts, strict=True))


def rows(tab, title):
    lines = tab.locator("section", has=tab.get_by_role("heading", name=title)).locator("tbody tr")
    return lines.evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")


def test_evaluation(shown, case, evaluation):
    tab, answers = (
        shown(pages.evaluation_report, evaluation, case[0]),
        evaluation.methods[0].answers,
    )
    right = (answers["recorded"] == answers["label"]).mean()
    assert headlines(tab)["right on unseen meters"] == f"{right:.0%}"
    assert [row[0] for row in rows(tab, "Class by class")] == sorted(NAMES.values())
    assert rows(tab, "Every meter tested")[0][4] == "wrong"
    assert tab.locator("figure").count() == 3


def test_audit_shows_each_lead_with_its_evidence_and_says_it_is_no_proof(shown, case, leads):
    tab, flagged = shown(pages.audit_report, leads, case[0]), leads.filter("flagged")
    assert "not proof" in tab.locator(".notice").text_content()
    assert tab.locator("article h3").all_text_contents() == [
        f"{rank}. Meter {name}" for rank, name in enumerate(flagged["meter_id"], 1)
    ]
    assert headlines(tab)["expected change in yearly bills"] == "+140"


def test_an_audit_with_no_lead_and_a_fleet_with_no_change_say_so(shown, case, leads, changed):
    clean = leads.with_columns(flagged=False).drop("expected_money")
    assert "No record looks wrong" in shown(pages.audit_report, clean, case[0]).inner_text("main")
    tab = shown(pages.changes_report, changed[1].clear(), changed[0])
    assert "No lasting change" in tab.inner_text("#summary")


def test_changes(shown, changed):
    fleet, changes = changed
    tab = shown(pages.changes_report, changes, fleet)
    assert tab.locator("article h3").first.text_content() == f"Meter {fleet.ids[2]}"
    assert [fleet.ids[2], "drop in use"] in [row[0:3:2] for row in rows(tab, "Every change")]


def test_demo_says_that_the_data_are_simulated(shown, case, evaluation, classified, leads):
    tab = shown(pages.demo_report, evaluation, classified, leads, case[0])
    assert "simulated" in tab.locator(".notice").first.text_content()
    assert headlines(tab)["meters classified"] == "36"
    counts = {row[0]: int(row[1]) for row in rows(tab, "Classes found")}
    assert counts == dict(classified["label"].value_counts().rows())


def test_patterns_and_day_models(shown, case):
    fleet, labels = case
    found = lp.find_patterns(fleet, 3, labels=labels)
    tab = shown(pages.patterns_report, found, fleet)
    assert headlines(tab)["days examined"] == "1,260"
    assert [row[1] for row in rows(tab, "Segments")] == found.segments["description"].to_list()
    days = found.days().with_columns(label="<b>" + pl.col("label"))
    table = lp.train(fleet, days, method="elm", days=True).classify(fleet)
    assert headlines(shown(pages.classification_report, table, fleet))["days classified"] == "1,260"
    tested = lp.evaluate(fleet, days, "elm", days=True, folds=2)
    tab = shown(pages.evaluation_report, tested, fleet)
    assert tab.get_by_role("status").text_content() == "1 to 25 of 1,260 days"


def test_inspection_of_files_hides_their_folder(opened, cli, tmp_path):
    for name, count in (("long.csv", 24 * 9), ("<i>short.csv", 3)):
        table = lp.simulate_fleet(1, 9, gaps=False).readings.drop("meter_id").head(count)
        table.with_columns(kwh=pl.int_range(pl.len()) % 2 + 1).write_csv(tmp_path / name)
    cli("inspect", tmp_path / "*.csv", "--report", tmp_path / "r.html")
    tab = opened(tmp_path / "r.html")
    assert list(headlines(tab).values()) == ["2", "1", "9", f"{9 * 36 + 4} kWh"]
    assert [row[0] for row in rows(tab, "How the files")] == ["<i>short.csv", "long.csv"]
    assert str(tmp_path) not in tab.inner_text("main")


def test_meters_with_next_to_no_data_get_reports(shown, case):
    fleet = case[0][:2].keep_days(np.arange(70) == 0)
    table = lp.train(*case).classify(fleet)
    assert headlines(shown(pages.classification_report, table, fleet))["meters classified"] == "0"
    assert (
        headlines(shown(pages.patterns_report, lp.find_patterns(fleet), fleet))["segments"] == "0"
    )
    assert headlines(shown(pages.inspection_report, lp.inspect(fleet), fleet))["usable days"] == "1"


def test_a_hundred_thousand_meters_fit_and_the_last_is_found(shown, case, classified, tmp_path):
    rng = np.random.default_rng(0)
    ids = [rng.bytes(16).hex() for _ in range(100_000 - 36)]
    more = classified[rng.integers(36, size=len(ids))].with_columns(meter_id=pl.Series(ids))
    tab = shown(pages.classification_report, pl.concat([classified, more]), case[0])
    assert (tmp_path / "r.html").stat().st_size < 10_000_000
    assert tab.get_by_role("status").text_content() == "1 to 25 of 100,000 meters"
    assert "500 meters drawn at random" in tab.inner_text("#left-out")
    tab.get_by_role("searchbox").fill(ids[-1])
    assert [row[0] for row in rows(tab, "Every meter")] == [ids[-1]]


def test_bands_are_quantiles_of_weeks_that_start_on_monday():
    dates = np.datetime64("2024-01-03") + np.arange(7)  # from a Wednesday
    weeks = np.ones((5, 7, 24)) * np.arange(1, 6)[:, None, None]
    weeks[:, 5, 9] *= 1 + 42 * np.arange(5)  # Monday 09:00, which lifts the means to 1, 1.25, ... 2
    fleet = lp.Fleet.from_days(weeks.reshape(-1, 24), np.repeat(range(5), 7), np.tile(dates, 5))
    profile = gather(fleet, pl.DataFrame({"meter_id": fleet.ids, "label": "a"})).profiles["a"]
    np.testing.assert_allclose(profile.bands[1:4, 9], [43 / 1.25, 85 / 1.5, 127 / 1.75], 1e-5)
    np.testing.assert_allclose(profile.bands[1:4, 10], [1 / 1.75, 1 / 1.5, 1 / 1.25], 1e-5)


def test_a_heat_map_has_each_reading_at_its_date_and_time_in_kw():
    values = np.ones((2, 48))
    values[1, 19] = 4
    fleet = lp.Fleet.from_days(values, ["m", "m"], [date(2024, 1, 1), date(2024, 1, 3)])
    image = plots.plot_heat_map(fleet, "m").axes[0].images[0].get_array()
    assert (image.shape, image[19, 2], image[18, 2]) == ((48, 3), 8, 2)
    assert image.mask.all(axis=0).tolist() == [False, True, False]
    with pytest.raises(lp.InputError, match="'other'"):
        plots.plot_heat_map(fleet, "other")


def test_a_calendar_has_weekdays_as_rows_and_weeks_as_columns():
    dates = [date(2024, 1, 7), date(2024, 1, 9)]  # a Sunday, and the Tuesday after
    days = pl.DataFrame({"meter_id": "m", "date": dates, "label": ["b", "a"]})
    image = plots.plot_calendars(days, "m").axes[0].images[0].get_array()
    assert (image[6, 0], image[1, 1], image.count()) == (1, 0, 2)


def test_plots_draw_users_text_as_it_is(case, evaluation, leads, changed):
    fleet, labels = case
    found, name = lp.find_patterns(fleet, labels=labels), leads["meter_id"][0]
    for figure, text in [
        (plots.plot_class_profiles(fleet, labels), r"_\$shop^\$ ("),
        (plots.plot_typical_profiles(found), r"_\$shop^\$ ("),
        (plots.plot_confusion(evaluation), r"_\$shop^\$"),
        (plots.plot_calibration(evaluation, "auto"), r"_\$shop^\$"),
        (plots.plot_lead(fleet, leads, name), r"\$^\$"),
        (plots.plot_calendars(found, name), r"\$^\$"),
        (plots.plot_changes(*changed, changed[0].ids[2]), r"\$^\$"),
        (plots.plot_patterns(found), "P1"),
    ]:
        figure.draw_without_rendering()  # as TeX, these names would fail here
        assert any(
            text in each.get_text() for each in figure.findobj(lambda a: hasattr(a, "get_text"))
        )


def test_reports_are_repeatable_and_leave_matplotlib_alone(tmp_path):
    script = """
import json, pathlib, sys, matplotlib, loadprint as lp
matplotlib.rcParams["text.usetex"] = True  # a user's setting that would break the report
before = json.dumps(dict(matplotlib.rcParams.copy().find_all("^(?!backend)")), default=str)
from loadprint.report.pages import patterns_report
readings = lp.simulate_fleet(2, 8).readings
for name in "ab":
    patterns_report(name, lp.find_patterns(readings), readings)
after = json.dumps(dict(matplotlib.rcParams.copy().find_all("^(?!backend)")), default=str)
print(json.dumps([before == after, "matplotlib.pyplot" in sys.modules]))
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(said) == [True, False]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
