"""Small readings to write out in many ways, and a short way to look at what was read."""

from datetime import datetime, timedelta

import loadprint as lp
from loadprint.workflows.inspect import inspect

START = datetime(2024, 1, 15)


def day_of(minutes=30, days=1, start=START):
    """Stamps and values that differ in every slot and never look like a register."""
    count = days * 1440 // minutes
    stamps = [start + timedelta(minutes=minutes * n) for n in range(count)]
    return [(stamp, (1 + n * 37 % 101) / 100) for n, stamp in enumerate(stamps)]


def table(header, row, readings=None):
    """CSV text: ``row`` is a format over the stamp ``t``, the end ``e`` and the value ``v``."""
    readings = day_of() if readings is None else readings
    step = readings[1][0] - readings[0][0]
    lines = [row.format(t=t, e=t + step, v=v, n=n) for n, (t, v) in enumerate(readings)]
    return "\n".join([*filter(None, [header]), *lines]) + "\n"


def plain(readings, meter="m1"):
    return table("meter_id,timestamp,kwh", meter + ",{t},{v}", readings)


def total(readings=None):
    return sum(value for _, value in readings or day_of())


class Read:
    """A source both inspected and loaded. The first meter's figures are attributes."""

    def __init__(self, source, **options):
        self.inspection = inspect(lp.scan_fleet(source, **options))
        self.fleet = lp.read_fleet(source, **options)
        self.meters = self.inspection.meters
        self.file = self.inspection.files[0]
        self.__dict__.update(self.meters.row(0, named=True))
        counts = self.inspection.findings.select("code", "count").group_by("code").sum()
        self.found = dict(counts.iter_rows())
