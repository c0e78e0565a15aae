from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from skewkit.core.errors import DataError
from skewkit.core.groups import by_group
from skewkit.core.observations import observe
from skewkit.core.results import Result

TABLE = pd.DataFrame(
    {"y": [1.0, 2, 3, 4, 5, 6], "g": ["b", "a", None, "b", "a", "c"]}, index=[9] * 6
)


@dataclass(frozen=True, eq=False, repr=False)
class Seen(Result):
    values: tuple
    notes: tuple = ()

    def blocks(self):
        return [str(self.values)]


def work(columns, rows):
    if len(rows) < 2:
        raise DataError("There is one row.")
    return Seen((list(columns), columns["y"].tolist(), rows.tolist()))


@pytest.mark.parametrize(("data", "by"), [(TABLE, "g"), (TABLE[["y"]], TABLE["g"])])
def test_groups_keep_their_rows_and_account_for_the_rest(data, by):
    groups = by_group(data, by, work)
    assert (groups.by, list(groups)) == ("g", ["b", "a"])
    assert groups["b"].values == (["y"], [1, 4], [0, 3])
    assert groups.notes == ("Dropped 1 row with no group.", "Left out group 'c': there is one row.")


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("G", "did you mean 'g'"),
        ([1, 2], "one label for each row"),
        ([1, "1"] * 3, "mixes numbers and text"),
        (np.arange(6), "No group can be used"),
    ],
)
def test_bad_groups(by, message):
    with pytest.raises(DataError, match=message):
        by_group(TABLE, by, work)


def test_rows_in_another_order_are_refused():
    table = TABLE.reset_index(drop=True)
    with pytest.raises(DataError, match="another order"):
        by_group(table[["y"]], table["g"][::-1], work)
    with pytest.raises(DataError, match="another order"):
        observe(table["y"][::-1], weights=table["y"])
    with pytest.raises(DataError, match="another order"):
        observe({"a": table["y"], "b": table["y"][::-1]})
    assert observe(table["y"][2:], weights=table["y"][:4]).count == 10
