"""Printing results, and showing progress on standard error."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from skewkit.core import progress
from skewkit.core.results import Result
from skewkit.core.text import printable

_COMPILING = "Compiling (first run only)"


def show(result: Result, answers: dict[str, Result], notes: list[str], as_json: bool) -> None:
    """The results on standard output; their notes, after those given, on standard error."""
    results = result, *answers.values()
    notes = list(dict.fromkeys([*notes, *(note for each in results for note in each.notes)]))
    if as_json:
        more = {key: answer.to_dict() for key, answer in answers.items()}
        print(json.dumps(result.to_dict() | more | {"notes": notes}, indent=2, allow_nan=False))
    else:
        width = min(100, shutil.get_terminal_size((100, 0)).columns)
        print("\n\n".join(each.summary(notes=False, width=width) for each in results))
    sys.stdout.flush()
    for note in notes:
        print(f"Note: {printable(note)}", file=sys.stderr)


class _Compilation(event.Listener):
    """Shows a bar while Numba compiles; where there is no terminal, says so once."""

    def __init__(self, bars: Progress) -> None:
        self._bars, self._depth, self._announced = bars, 0, bars.console.is_terminal
        self._task = bars.add_task(_COMPILING, total=None, start=False, visible=False)

    def on_start(self, _: object) -> None:
        self._depth += 1
        self._bars.start_task(self._task)
        self._bars.update(self._task, visible=True)
        if not self._announced:
            self._announced = True
            print(f"{_COMPILING}...", file=sys.stderr)

    def on_end(self, _: object) -> None:
        self._depth -= 1
        self._bars.update(self._task, visible=self._depth > 0)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the tasks that run within this block, and clear them afterwards."""
    console = Console(stderr=True)
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )

    @contextmanager
    def display(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
        task = bars.add_task(printable(description), total=total)
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            bars.remove_task(task)

    with ExitStack() as stack:
        if console.is_terminal:
            stack.enter_context(bars)
        stack.enter_context(event.install_listener("numba:compile", _Compilation(bars)))
        stack.enter_context(progress.shown_by(display))
        yield
