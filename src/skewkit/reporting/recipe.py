"""The few lines of Python that make a report again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skewkit.core.errors import DataError
from skewkit.core.plain import Plain
from skewkit.io import datasets
from skewkit.io.tables import read_table


@dataclass(frozen=True)
class Recipe(Plain):
    """How `analyze` was called.

    Attributes:
        source: The arguments of `read_table`, `{"dataset": name}`, or nothing if no file holds
            the table.
        reading_notes: What reading the file had to say.
        call: The other arguments. None is a default, and `by` is True for labels given row by row.
    """

    source: Mapping[str, Any]
    reading_notes: tuple[str, ...]
    call: Mapping[str, Any]

    @property
    def name(self) -> str:
        """The data's name, or ""."""
        return self.source.get("dataset") or Path(self.source.get("path", "")).name

    def code(self) -> str:
        """Lines that run as they are, given `table` and `labels` where there is no source."""
        lines = ["import skewkit as sk", ""]
        if "dataset" in self.source:
            lines.append(f"table = sk.datasets.{self.name}()")
        elif self.source:
            options = {name: value for name, value in self.source.items() if name != "path"}
            lines.append(f"table = sk.read_table({self.source['path']!r}{_keywords(options)})")
        else:
            lines.append("# `table` is your data.")
        if self.call.get("by") is True:
            lines.append("# `labels` gives each row's group.")
        lines += [
            f"report = sk.analyze(table{_keywords(self.call)})",
            "report.to_html('report.html')",
        ]
        return "\n".join(lines)


def _keywords(options: Mapping[str, Any]) -> str:
    def written(value: Any) -> str:
        return "labels" if value is True else repr([*value] if isinstance(value, tuple) else value)

    return "".join(f", {k}={written(v)}" for k, v in options.items() if v is not None)


def origin_of(table: Any) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Where `table` was read from, and the notes from reading it.

    A frame keeps its `attrs` when it is filtered or changed, so the file is read again to be sure.
    """
    attrs = getattr(table, "attrs", {})
    source = attrs.get("source")
    if not isinstance(source, dict) or "path" not in source:
        return {}, ()
    path, notes = Path(source["path"]), tuple(attrs.get("notes", ()))
    with suppress(DataError):
        if path.is_file() and read_table(**source).equals(table):
            return {"dataset": path.stem} if path.parent == datasets.FOLDER else source, notes
    return {}, notes
