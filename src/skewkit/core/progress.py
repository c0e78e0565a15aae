"""Long work announces its steps here. It is silent unless a display is listening."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Task: TypeAlias = AbstractContextManager[Callable[[int], None]]
Display: TypeAlias = Callable[[str, int | None], Task]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def task(description: str, total: int | None = None) -> Task:
    """Use as `with task("Fitting", 24) as advance: ...; advance(1)`."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda steps: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the tasks that start within this block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
