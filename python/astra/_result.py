"""A command's report, as attributes, dicts, data frames and pages."""

from __future__ import annotations

import html
import os
from typing import TYPE_CHECKING, Any, Iterator

from . import _core
from ._errors import InputError
from ._progress import ProgressLine

if TYPE_CHECKING:
    import pandas


def _plain(value: Any) -> Any:
    """A copy made of dicts, lists and scalars alone."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, _core.RankArray):
        return memoryview(value.doubles()).cast("d").tolist()
    return value


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _has_arrays(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(next(iter(value.values()), None), _core.RankArray)


def _view(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return Record(value, key)
    if _has_rows(value):
        return Table(Record(row) for row in value)
    if isinstance(value, _core.RankArray):
        import numpy

        return numpy.frombuffer(value.doubles())
    return _plain(value)


def _cells(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A row's facts, with dots between nested keys. Tables within it are omitted."""
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        elif not isinstance(value, _core.RankArray) and not (value and _has_rows(value)):
            yield prefix + key, _plain(value)


def _find_tables(facts: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in facts.items():
        if _has_arrays(value) or (value and _has_rows(value)):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _find_tables(value, f"{prefix}{key}.")


class Record:
    """Facts by name, as attributes and as items. A name ends in its unit."""

    def __init__(self, facts: dict[str, Any], key: str = ""):
        self._facts = facts
        self._key = key
        self._views: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._views:
            self._views[key] = _view(self._facts[key], key)
        return self._views[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        if key not in self._facts:
            raise AttributeError(f"there is no {key!r}; there are: {', '.join(self._facts)}")
        return self[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._facts)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._facts]

    def __repr__(self) -> str:
        shown = (
            f"{key}={'...' if isinstance(value, (dict, list, _core.RankArray)) else repr(value)}"
            for key, value in self._facts.items()
        )
        return f"Record({', '.join(shown)})"

    def to_dict(self) -> dict[str, Any]:
        """A copy made of dicts, lists and scalars alone."""
        return {key: _plain(value) for key, value in self._facts.items()}

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each rank or run if these are lists by rank or run, and otherwise one row."""
        import pandas

        if _has_arrays(self._facts):
            index = self._key.rpartition("by_")[2]
            return pandas.DataFrame({key: self[key] for key in self}).rename_axis(index)
        return pandas.DataFrame([dict(_cells(self._facts))])


class Table(list[Record]):
    """A list of records that have the same names."""

    def to_pandas(self) -> pandas.DataFrame:
        """A column for each fact, with dots between nested names."""
        import pandas

        return pandas.DataFrame([dict(_cells(row._facts)) for row in self])


class Result(Record):
    """What a command found. Its attributes, and `to_dict()`, are the keys that --json prints.

    It prints as the command's summary, and a notebook shows its page.
    """

    def __init__(self, report: Any, files: object, points: str | None = None):
        super().__init__(report.document())
        self._report = report
        self._files = files  # Drawing the page may read them again.
        self._points = points
        self._page: Any = None

    def __getattr__(self, key: str) -> Any:
        # A collective of one size has its time in the only row of its table.
        if not key.startswith("_") and key not in self._facts:
            rows = self._facts.get("rows", [])
            if len(rows) == 1 and key in rows[0]:
                return self["rows"][0][key]
        return super().__getattr__(key)

    def __repr__(self) -> str:
        return str(self._report.summary()).rstrip("\n")

    def describe(self) -> dict[str, tuple[str, str]]:
        """The label and the unit of each key, by a path such as "rows[].time_ns"."""
        return {path: (label, unit) for path, label, unit in self._report.describe()}

    def _tables(self) -> dict[str, Any]:
        tables = dict(_find_tables(self._facts))
        for job in self._facts.get("jobs", [])[:1]:
            if "by_rank" in job:
                tables["by_rank"] = job["by_rank"]
        return tables

    @property
    def tables(self) -> list[str]:
        """The names that `to_pandas` takes."""
        return list(self._tables())

    def to_pandas(self, table: str | None = None) -> pandas.DataFrame:
        """One of `tables`. By default: all of a sweep's points, the main table, or one row of facts."""
        import pandas

        if table is None and self._points is not None:
            # Only an empty cell is missing: a case may well be called "NA" or "null".
            return pandas.read_csv(
                self._points, float_precision="round_trip", keep_default_na=False, na_values=[""]
            )
        if table is None and self._report.main_table not in self._facts:
            return super().to_pandas()
        name = table or self._report.main_table
        found = self._tables().get(name, self._facts.get(name))
        if not _has_rows(found) and not _has_arrays(found):
            raise InputError(f"there is no table {name!r}", f"choose among {self.tables}")
        return _view(found, name).to_pandas()

    def _drawn(self) -> Any:
        if self._page is None:
            with ProgressLine(None) as line:
                self._page = self._report.page(line)
        return self._page

    def to_html(self) -> str:
        """The page that --report writes. For a simulation, the first call works out the what-ifs."""
        return str(self._drawn().html())

    @property
    def charts(self) -> list[str]:
        """The titles of the page's charts."""
        return list(self._drawn().charts())

    def to_svg(self, chart: str | int = 1) -> str:
        """One of `charts`, by words of its title or by its number, counted from 1."""
        return str(self._drawn().svg(str(chart)))

    def save(self, path: str | os.PathLike[str], chart: str | int = 1) -> None:
        """Writes a chart if the path ends in .svg, the main table for .csv, and else the page."""
        with ProgressLine(None) as line:
            self._report.save(os.fsencode(path), str(chart), line)

    def _repr_html_(self) -> str:
        # In a frame, so that the page's style does not reach the notebook.
        return (
            '<div><iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe></div>'
        )
