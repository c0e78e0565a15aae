"""Results print safely, give strict JSON, and survive a trip through plain data."""

import json
import pickle
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pytest

from skewkit.core.errors import DataError
from skewkit.core.observations import observe
from skewkit.core.plain import from_plain, to_plain
from skewkit.core.results import Heading, Result, Table

NAMES = ["<script>alert(1)</script>", "[red]x[/red]", "$x_1$ & é", "\x1b[31mred", "a\nb", "\u202ex"]


@dataclass(frozen=True, eq=False, repr=False)
class Example(Result):
    name: str
    rows: Table
    extra: object = None
    notes: tuple[str, ...] = ()

    reported = ("name", "table", "extra", "notes")

    @property
    def table(self):
        return self.rows.frame()

    def blocks(self):
        return [Heading(self.name), f"About {self.name}.", self.rows]


def example(name="mass", extra=None):
    rows = ((name, 1234.5678, "ok"), ("df", np.inf, "boundary"), ("shape", np.nan, ""))
    return Example(name, Table(("term", "estimate", "status"), rows), extra, (f"See {name}.",))


def test_text():
    assert repr(example()).splitlines() == [
        *("mass", "----", "", "About mass.", ""),
        "term   estimate  status",
        "mass     1234.6  ok",
        "df          inf  boundary",
        "shape",
        *("", "Note: See mass."),
    ]
    assert "Note" not in example().summary(notes=False)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(name):
    result = example(name)
    spelled = name if name.isprintable() else ascii(name)[1:-1]
    assert result.summary().count(spelled) == 4
    assert result.summary().replace("\n", "").isprintable()
    assert json.loads(json.dumps(result.to_dict()))["table"][name]["status"] == "ok"
    if name.isprintable():
        page = ElementTree.fromstring(result._repr_html_())
        assert {node.tag for node in page.iter()} == {"div", "h4", "p", "table", "tr", "th", "td"}
        assert "".join(page.itertext()).count(name) == 4


def test_json_is_strict():
    extra = {1: np.array([-np.inf, np.nan]), "n": np.int64(3), "inner": example()}
    data = json.loads(json.dumps(example(extra=extra).to_dict(), allow_nan=False))
    assert [row["estimate"] for row in data["table"].values()] == [1234.5678, "inf", None]
    assert data["extra"] == {"1": ["-inf", None], "n": 3, "inner": example().to_dict()}


@pytest.mark.parametrize(
    "trip",
    [
        lambda value: from_plain(json.loads(json.dumps(to_plain(value)))),
        lambda value: pickle.loads(pickle.dumps(value)),
    ],
    ids=["plain", "pickle"],
)
def test_round_trip(trip):
    seen = observe({"a": [0.1, np.nan, 1 / 3], "type": [1e-300, 2, 3]}, weights=[1, 2, 3])
    result = example(extra={"type": "array", "seen": seen, "none": np.zeros((0, 2), np.int32)})
    back = trip(result)
    assert (repr(back), back.to_dict()) == (repr(result), result.to_dict())
    for name in ("values", "weights", "dropped"):
        array = getattr(back.extra["seen"], name)
        np.testing.assert_array_equal(array, getattr(seen, name), strict=True)
        assert not array.flags.writeable
    assert (back.extra["none"].shape, back.extra["none"].dtype) == ((0, 2), np.int32)


def test_plain_data_holds_known_types_only():
    with pytest.raises(DataError, match="unknown kind of object, 'Path'"):
        from_plain({"type": "Path"})
    with pytest.raises(TypeError, match="set has no plain form"):
        to_plain({1})
