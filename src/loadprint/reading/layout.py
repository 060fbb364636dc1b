"""How a table is to be read: which columns say when, whose and how much."""

from dataclasses import dataclass, field

from loadprint.reading.stamps import Spelling
from loadprint.reading.vocabulary import Meaning


@dataclass(frozen=True)
class Clock:
    """The columns of a stamp. Several are year, month and day, or hour and minute."""

    date: tuple[int, ...] = ()
    time: tuple[int, ...] = ()


@dataclass(frozen=True)
class Measure:
    """One column of values, or a day's worth of them."""

    columns: tuple[int, ...]
    name: str
    meaning: Meaning
    meter: str | None = None
    unit_column: int | None = None
    register: bool | None = None
    estimated: bool = False


@dataclass(frozen=True)
class Periods:
    """Intervals that are numbered through the day, and so run to 23 or 25 hours on some."""

    minutes: int = 60
    first: int = 1
    short_days: tuple[int, ...] = ()
    long_days: tuple[int, ...] = ()


@dataclass(frozen=True)
class Layout:
    kind: str  # "long", "day-rows" or "wide"
    names: tuple[str, ...]
    clock: Clock
    measures: tuple[Measure, ...] = ()
    until: Clock | None = None  # each interval's end, where ``clock`` is its start
    dates_once: bool = False  # a date stands only in its day's first row, as in merged cells
    duration: int | None = None
    period: int | None = None
    numbered: bool = False  # by ``period``, or by the headers of day rows
    periods: Periods = field(default_factory=Periods)
    slots: tuple[int, ...] = ()  # of day rows: the minute that each column is labelled with
    meter: int | None = None
    meter_id: str | None = None  # where no column has it
    channels: tuple[int, ...] = ()
    units_in_channels: bool = False
    qualities: tuple[int, ...] = ()
    zone: int | None = None
    context: str = ""  # what a sheet's name says of its values
    unit: str | None = None  # from the titles
    decimal: str | None = None
    spelling: Spelling = field(default_factory=Spelling)
    date_order: str | None = None  # where the dates depend on one
    yearless: bool = False
    ends: bool | None = None  # whether stamps mark ends; None until that is known
    late_midnight: bool = False  # 00:00 closes the day that it is dated, as 24:00 would
    utc: bool = False
    step: int = 0  # as far as the sample shows
    left_out: tuple[str, ...] = ()

    @property
    def timing(self) -> list[int]:
        """The columns that make up a row's stamp."""
        period = [] if self.period is None else [self.period]
        return [*self.clock.date, *self.clock.time, *period]

    @property
    def fixed_step(self) -> int | None:
        """The step, where the layout itself gives it."""
        if self.slots:
            return self.slots[1] - self.slots[0]
        return None if self.period is None else self.periods.minutes
