"""`plot`: a picture of any result or law."""

import io
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skewkit.core.errors import DataError
from skewkit.core.files import PathName, replacing
from skewkit.core.quiet import without_warnings
from skewkit.reporting.plots.kinds import kinds_of
from skewkit.reporting.plots.panels import Panel, panels_of
from skewkit.reporting.plots.style import THEME

_MOST_PANELS = 60
_WIDTH, _HEIGHT = 4.4, 3.2


def plot(result: Any, kind: str | None = None, ax: Any = None, **options: Any) -> Figure:
    """Draw a result or a law.

    Args:
        result: Any result of skewkit, or a distribution.
        kind: Which plot, such as "density", "qq" or "tail". The manual lists each result's kinds,
            and so does the error for one that it lacks.
        ax: Your own Matplotlib axes, or several. They take the first panels, one each.
        **options: `columns` chooses among a result's columns. Some kinds take others.

    Returns:
        The figure. It shows in a notebook, or with `matplotlib.pyplot.show()`.

    Raises:
        DataError: If the result has no such plot, or the plot no such option.
    """
    panels = panels_of(kinds_of(result), kind, options)
    if ax is None:
        from matplotlib import pyplot

        return _laid_out(panels, lambda **size: pyplot.figure(FigureClass=_ShownOnce, **size))
    axes = np.ravel(ax).tolist()
    if not axes or not all(isinstance(each, Axes) for each in axes):
        raise DataError(f"ax must be Matplotlib axes, not {type(ax).__name__}.")
    with np.errstate(all="ignore"):
        for panel, each in zip(panels, axes, strict=False):
            panel(each)
    return axes[0].get_figure(root=True)


def picture_format(path: PathName) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise DataError(f"Cannot draw {str(path)!r}: its name must end in .png, .svg or .pdf.")
    return suffix


def save_plot(result: Any, path: PathName) -> None:
    """Write a result's default plot to a .png, .svg or .pdf file. It needs no display."""
    suffix = picture_format(path)
    figure = _laid_out(panels_of(kinds_of(result), None, {}), Figure)
    with _themed(), replacing(path) as file:
        figure.savefig(file, format=suffix, dpi=150 if len(figure.axes) <= 12 else 80)


def as_svg(panel: Panel, left: float = 0.15) -> bytes:
    """One panel, for a web page. Fixed margins spare it the second drawing that a layout needs."""
    with _themed({"svg.fonttype": "none"}):
        figure, file = Figure((_WIDTH, 2.9)), io.BytesIO()
        panel(figure.add_axes((left, 0.155, 0.97 - left, 0.745)))
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(file, format="svg", dpi=200, metadata=blank)
    # Positions need no more than a hundredth of a point, and text should match the page.
    picture = re.sub(rb"<(?:path|use) [^>]*>", _shorter, file.getvalue())
    return re.sub(rb"(<text [^>]*font-family: )[^;\"]*", rb"\1Arial, sans-serif", picture)


def _shorter(tag: re.Match[bytes]) -> bytes:
    return re.sub(rb"(\.\d\d)\d+| (?=\n)", rb"\1", tag[0])


@contextmanager
def _themed(more: dict[str, Any] | None = None) -> Iterator[None]:
    with (
        without_warnings("Glyph .* missing from font"),
        matplotlib.rc_context(THEME | (more or {})),
        np.errstate(all="ignore"),
    ):
        yield


def _laid_out(panels: Sequence[Panel], new_figure: Callable[..., Figure]) -> Figure:
    count = min(len(panels), _MOST_PANELS)
    across = count if count <= 3 else 2 if count == 4 else 3 if count <= 15 else 5
    down, scale = math.ceil(count / across), 1.3 if count == 1 else 1.0
    size = across * _WIDTH * scale, down * _HEIGHT * scale
    # A first figure starts the backend, whose settings must outlast the theme.
    figure = new_figure(figsize=size, layout="constrained")
    with _themed():
        grid = figure.add_gridspec(down, across)
        for index in range(count):
            panels[index](figure.add_subplot(grid[index]))
        if count < len(panels):
            figure.suptitle(f"The first {count} of {len(panels):,} plots")
    return figure


class _ShownOnce(Figure):
    """A notebook shows a cell's value and then its open figures, which would be this one twice."""

    def _repr_html_(self) -> Any:
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)
        return super()._repr_html_()  # type: ignore[misc]
