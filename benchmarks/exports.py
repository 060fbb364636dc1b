"""The reader on real exports from utilities, standards and simulators, against their answers."""

import csv
from collections import Counter

import loadprint as lp
from benchmarks.common import DATA, publish
from loadprint.workflows.inspect import inspect

EXPORTS = DATA / "exports"
_KINDS = {
    "read": "Ordinary exports",
    "read_or_refuse": "Odd layouts",
    "refuse": "Gas, daily totals, a broken NEM12",
}


def cases() -> list[dict[str, str]]:
    with (EXPORTS / "expected.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def outcome(case: dict[str, str]) -> str:
    """ "right", "refused", or what is wrong: totals must be within 0.1%, the rest exact."""
    given = case["options"].split()
    options = {
        flag.removeprefix("--"): value for flag, value in zip(given[::2], given[1::2], strict=True)
    }
    try:
        meters = inspect(lp.scan_fleet(EXPORTS / case["file"], **options)).meters
    except lp.InputError:
        return "refused"
    if case["must"] == "refuse":
        return "read, though it holds no readings"
    first = f"{meters['first_start'].min():%Y-%m-%dT%H:%M}"
    # A year is only a placeholder where the file has none.
    skip = 4 if case["timezone"] == "naive" else 0
    checks = {
        "meters": meters.height == int(case["meters"]),
        "step": set(meters["interval_minutes"]) == {int(case["interval_minutes"])},
        "first start": case["first_start"][skip:] in ("", first[skip:]),
    }
    for flow in ("import_kwh", "export_kwh"):
        expected = float(case[flow] or 0)
        checks[flow] = abs(meters[flow].sum() - expected) <= 0.001 * expected
    return ", ".join(f"wrong {name}" for name, holds in checks.items() if not holds) or "right"


def main() -> None:
    counts = {must: Counter[str]() for must in _KINDS}
    for case in cases():
        result = outcome(case)
        counts[case["must"]][result if result in ("right", "refused") else "misread"] += 1
        if result != ("refused" if case["must"] == "refuse" else "right"):
            print(f"{case['file']}: {result}")
    rows = [
        [_KINDS[must], each.total(), each["right"], each["refused"], each["misread"]]
        for must, each in counts.items()
    ]
    publish("exports", ["Files", "Count", "Read right", "Refused", "Misread"], rows)
