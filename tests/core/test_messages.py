"""The pieces from which messages and progress reports are made."""

from contextlib import nullcontext

import numpy as np
import pytest

from skewkit.core import progress
from skewkit.core.errors import DataError, require_choice, require_integer
from skewkit.core.text import counted, listed, number
from skewkit.numerics.threads import thread_count


def test_numbers_counts_and_lists():
    values = [-0.0, np.nan, -np.inf, 1 / 3, 181072.4, 1.5e-9, 2e15]
    assert [*map(number, values)] == ["0", "", "-inf", "0.33333", "181072", "1.5e-09", "2e+15"]
    assert [counted(n, "row") for n in (1, 2107, 2.5)] == ["1 row", "2,107 rows", "2.5 rows"]
    assert [*map(listed, ["a", "ab", "abc"])] == ["a", "a and b", "a, b and c"]


def test_a_wrong_choice_suggests_the_nearest():
    assert require_choice("column", "Zinc", ["Zinc", "lead"]) == "Zinc"
    with pytest.raises(DataError, match="did you mean 'Zinc'"):
        require_choice("column", "zink", ["Zinc", "lead"])
    with pytest.raises(DataError, match="choose from 'Zinc', 'lead'"):
        require_choice("column", 3, ["Zinc", "lead"])


@pytest.mark.parametrize("value", [0, 4, 1.5, "2", None])
def test_whole_numbers(value):
    assert require_integer("components", np.int8(3), 1, 3) == 3
    with pytest.raises(DataError, match="components must be a whole number from 1 to 3"):
        require_integer("components", value, 1, 3)


def test_progress_reaches_only_a_listening_display():
    heard = []

    def work():
        with progress.task("Fitting", 2) as advance:
            advance(2)

    with progress.shown_by(lambda *task: nullcontext(lambda steps: heard.append((*task, steps)))):
        work()
    work()
    assert heard == [("Fitting", 2, 2)]


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("SKEWKIT_THREADS", "auto")
    with pytest.raises(DataError, match="SKEWKIT_THREADS must be a whole number"):
        thread_count.__wrapped__()
