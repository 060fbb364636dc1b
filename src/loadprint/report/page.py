"""One HTML file that opens offline: a summary, then sections of text, plots and tables."""

import base64
import gzip
import hashlib
import io
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import matplotlib.style
import polars as pl
from matplotlib.figure import Figure

from loadprint.output import PathLike, atomic

PAGE_ROWS = 25
MOST_ROWS = 200_000
MOST_COLUMNS = 24
LONGEST_TEXT = 600
ROOM = 9_300_000  # bytes for plots and packed tables, which leaves the file under 10 MB
TABLE_ROOM = 5_000_000  # what cards must leave for the table that follows them
# The browser draws the SVG's text, in any script. The salt makes the file repeatable.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "loadprint"}
_SVG_FONT = (
    b"<style>text{font-family:system-ui,'Segoe UI',Helvetica,Arial,sans-serif!important}</style>"
)


class Headline(NamedTuple):
    figure: str
    meaning: str


class Column(NamedTuple):
    """A column's name in the table, its heading, and a format for numbers, such as ``.0%``."""

    name: str
    heading: str
    spec: str = ""
    bar: bool = False


class Card(NamedTuple):
    """One meter: a few facts, a sentence or two, and its plot."""

    title: str
    facts: Mapping[str, str]
    lines: Sequence[str]
    plot: Figure

    @classmethod
    def of(
        cls,
        title: str,
        row: Mapping[str, Any],
        facts: Sequence[Column],
        lines: Sequence[str],
        plot: Figure,
    ) -> "Card":
        """A card with those of the ``facts`` that ``row`` holds."""
        held = [fact for fact in facts if row.get(fact.name) is not None]
        return cls(title, {f.heading: format(row[f.name], f.spec) for f in held}, lines, plot)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _cells(values: pl.Series, spec: str) -> list[str]:
    if spec:
        return ["" if value is None or value != value else format(value, spec) for value in values]
    text = values.cast(pl.String).fill_null("")
    cut = text.str.head(LONGEST_TEXT) + "…"
    return cut.zip_with(text.str.len_chars() > LONGEST_TEXT, text).to_list()


def _image(figure: Figure) -> str:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return _base64(drawn.getvalue().replace(b"</svg>", _SVG_FONT + b"</svg>"))


@dataclass
class Page:
    """A report being put together. All text is escaped when it is written."""

    title: str
    lede: str = ""
    notices: list[str] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    sections: list[dict[str, Any]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    room: int = ROOM

    def section(self, title: str, text: str = "") -> None:
        self.sections.append({"title": title, "text": text, "blocks": []})

    def _add(self, kind: str, **content: Any) -> None:
        self.sections[-1]["blocks"].append({"kind": kind, **content})

    def plot(self, figure: Figure, caption: str) -> None:
        image = _image(figure)
        self.room -= len(image)
        self._add("plot", image=image, caption=caption, inches=figure.get_figwidth())

    def cards(self, cards: Iterable[Card], total: int, what: str) -> None:
        """Add cards while there is room. ``total`` and ``what`` are as in :meth:`only_first`."""
        shown = 0
        for card in cards:
            image = _image(card.plot)
            if self.room - len(image) < TABLE_ROOM:
                break
            self.room -= len(image)
            self._add("card", title=card.title, facts=card.facts, lines=card.lines, image=image)
            shown += 1
        self.only_first(shown, total, what)

    def only_first(self, shown: int, total: int, what: str) -> None:
        """Own up to a cut: ``what`` reads like 'Plots cover the {} largest classes'."""
        if total > shown:
            self.left_out.append(f"{what.format(f'{shown:,}')}, of {total:,}.")

    def _pack(self, cells: list[list[str]]) -> tuple[str, int]:
        """As many rows as there is room for, as gzipped JSON, and their number."""
        kept = len(cells[0])
        while True:
            document = json.dumps([column[:kept] for column in cells], separators=(",", ":"))
            packed = _base64(gzip.compress(document.encode(), 4, mtime=0))
            if len(packed) <= self.room or kept <= PAGE_ROWS:
                self.room -= len(packed)
                return packed, kept
            kept = max(PAGE_ROWS, int(0.9 * kept * self.room / len(packed)))

    def table(self, table: pl.DataFrame, columns: Sequence[Column], of: str | None = None) -> None:
        """Show those of the columns that hold anything.

        A table ``of`` something, such as "meters", can be sorted and searched, as can a long one.
        """
        held = [c for c in columns if c.name in table.columns and table[c.name].count()]
        if not held:
            return
        name, rows = f"The table under “{self.sections[-1]['title']}”", of or "rows"
        self.only_first(MOST_COLUMNS, len(held), f"{name} has its first {{}} columns")
        held = held[:MOST_COLUMNS]
        cells = [_cells(table[c.name].head(MOST_ROWS), c.spec) for c in held]
        packed, kept = self._pack(cells) if of or table.height > PAGE_ROWS else (None, table.height)
        self.only_first(kept, table.height, f"{name} has its first {{}} {rows}")
        first = list(zip(*(column[:PAGE_ROWS] for column in cells), strict=True))
        self._add("table", columns=held, first=first, packed=packed, total=kept, rows=rows)

    def html(self) -> str:
        templates = files("loadprint.report") / "templates"
        script = (templates / "table.js").read_text("utf-8")
        jinja = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return jinja.from_string((templates / "page.html").read_text("utf-8")).render(
            page=self,
            style=(templates / "page.css").read_text("utf-8"),
            script=script,
            script_hash=_base64(hashlib.sha256(script.encode()).digest()),
            page_rows=PAGE_ROWS,
            version=version("loadprint"),
        )


@contextmanager
def writing(path: PathLike, title: str) -> Iterator[Page]:
    """Yield a page to fill, and write it once the block has ended well."""
    page = Page(title)
    with matplotlib.style.context(["default", _SVG]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        yield page
    with atomic(path) as scratch:
        scratch.write_bytes(page.html().encode())
