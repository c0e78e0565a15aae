"""How a result shows itself: in a terminal, in a notebook and as JSON."""

import html
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from skewkit.core.plain import Plain
from skewkit.core.text import number, printable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table(Plain):
    """An immutable table. The first cell of each row is its label, and `header` names them all."""

    header: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]

    def frame(self) -> "pd.DataFrame":
        """A new pandas frame, indexed by the labels."""
        import pandas as pd

        index = pd.Index([row[0] for row in self.rows], name=self.header[0], tupleize_cols=False)
        cells: Any = [row[1:] for row in self.rows]
        if cells and all(isinstance(cell, float) for row in cells for cell in row):
            cells = np.array(cells)  # Spares pandas from inferring each column's type.
        return pd.DataFrame(cells, index, _column_index(self.header[1:]).copy(deep=True))

    def cells(self) -> list[list[str]]:
        """The header and the rows as text. A missing number is blank."""
        return [
            [number(cell) if isinstance(cell, float) else printable(cell) for cell in row]
            for row in (self.header, *self.rows)
        ]


@lru_cache(maxsize=64)
def _column_index(names: tuple[str, ...]) -> Any:
    """Making this takes pandas as long as making the rest of a small frame."""
    import pandas as pd

    return pd.Index(names)


Block: TypeAlias = Heading | Table | str


class Result(Plain, ABC):
    """Base of every result. Declare one as `@dataclass(frozen=True, eq=False, repr=False)`."""

    #: The attributes that `to_dict`, and so `--json`, reports.
    reported: ClassVar[tuple[str, ...]]
    notes: tuple[str, ...]

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The summary, without the notes: headings, paragraphs and tables."""

    def to_dict(self) -> dict[str, Any]:
        """The public attributes as strict JSON data: NaN is None and infinity is "inf"."""
        return {name: _as_json(getattr(self, name)) for name in self.reported}

    def summary(self, *, notes: bool = True, width: int = 100) -> str:
        """The summary as plain text."""
        return "\n\n".join(_as_text(block, width) for block in self._shown(notes))

    def _shown(self, notes: bool) -> list[Block]:
        return [*self.blocks(), *(f"Note: {note}" for note in self.notes if notes)]

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        body = "".join(map(_as_html, self._shown(True)))
        # The classes stop notebooks from reading a column called $x$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _as_text(block: Block, width: int) -> str:
    if isinstance(block, str):
        return textwrap.fill(printable(block), width, break_on_hyphens=False)
    if isinstance(block, Heading):
        text = printable(block.text)
        return f"{text}\n{'-' * min(len(text), width)}"
    columns = []
    for position, column in enumerate(zip(*block.cells(), strict=True)):
        wordy = position == 0 or all(_is_words(row[position]) for row in block.rows)
        pad = str.ljust if wordy else str.rjust
        widest = max(map(len, column))
        columns.append([pad(cell, widest) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _is_words(cell: Any) -> bool:
    return isinstance(cell, str) and (not cell or cell[0].isalpha())


def _as_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"
    if isinstance(block, Heading):
        return f"<h4>{html.escape(block.text)}</h4>"
    header, *rows = block.cells()

    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def _as_json(value: Any) -> Any:
    import pandas as pd

    match value:
        case Result():
            return value.to_dict()
        case Plain():
            return {"type": value.type_name(), **_as_json(value.state())}
        case pd.DataFrame():
            return _as_json(value.to_dict(orient="index"))
        case np.ndarray() | np.generic():
            return _as_json(value.tolist())
        case Mapping():
            return {str(key): _as_json(item) for key, item in value.items()}
        case tuple() | list():
            return [_as_json(item) for item in value]
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
    return value
