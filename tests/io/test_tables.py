"""Files as people save them give the clean file's frame, or an error that names the cause."""

import io
import itertools
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import skewkit as sk
from skewkit.core.observations import observe
from skewkit.io import datasets, source

nan, inf = np.nan, np.inf


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return sk.read_table(path, **options)

    return read


def check(frame, expected, *notes):
    assert_frame_equal(frame, pd.DataFrame(expected), check_exact=True)
    assert len(frame.attrs["notes"]) == len(notes), frame.attrs["notes"]
    for words, note in zip(notes, frame.attrs["notes"], strict=True):
        assert words in note


def clean(name):
    if name == "lone":
        return clean("faithful")[["eruptions"]]
    return pd.read_csv(datasets.FOLDER / f"{name}.csv")


def test_bundled_data():
    check(sk.datasets.iris(), clean("iris"))
    check(sk.datasets.faithful(), clean("faithful"))
    assert sk.datasets.iris()["sepal_length"].sum() == pytest.approx(876.5)
    assert sk.datasets.faithful()["waiting"].sum() == 19284


def each_line(change):
    return lambda text, sep: "".join(change(line, sep) + "\n" for line in text.splitlines())


RESAVED = {
    "as is": (lambda text, sep: text, []),
    "windows line ends": (lambda text, sep: text.replace("\n", "\r\n"), []),
    "old mac line ends": (lambda text, sep: text.replace("\n", "\r"), []),
    "no last line end": (lambda text, sep: text.rstrip(), []),
    "empty rows below": (lambda text, sep: f"{text}\n{sep * 4}\n \n", []),
    "stray spaces": (each_line(lambda line, sep: f" {line.replace(sep, f' {sep} ')} "), []),
    "title": (lambda text, sep: f"Survey, May 2020\n\n{text}", ["'Survey, May 2020'"]),
    "export details": (
        lambda text, sep: f"sep={sep}\nOperator{sep}Ann\nRows{sep}150\n\n{text}",
        ["3 lines above"],
    ),
    "code fence": (lambda text, sep: f"```csv\n{text}```\n", ["above", "below"]),
    "source": (lambda text, sep: f"{text}\nSource: our lab\n", ["empty row", "'Source: our lab'"]),
    "empty row": (lambda text, sep: text.replace("\n", f"\n{sep}\n", 1), ["1 empty row"]),
    "empty columns": (each_line(lambda line, sep: f"{sep}{line}{sep}"), ["2 empty columns"]),
}


@pytest.mark.parametrize("form", RESAVED)
@pytest.mark.parametrize("name", ["iris", "faithful", "lone"])
def test_resaved_file_gives_the_clean_frame(read, name, form):
    change, notes = RESAVED[form]
    for rows, (sep, mark) in itertools.product([6, 250], [",.", ";.", ";,", "\t.", "\t,"]):
        if rows > 6 and mark == ".":
            continue
        frame = clean(name).head(rows)
        check(read(change(frame.to_csv(index=False, sep=sep, decimal=mark), sep)), frame, *notes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows", [1, 3000])
def test_encodings(read, encoding, rows):
    text = "Größe (µm);Ort\n" + "1,5;Bern\n" * rows + "2,5;Zürich\n"
    expected = {"Größe (µm)": [1.5] * rows + [2.5], "Ort": ["Bern"] * rows + ["Zürich"]}
    check(read(text.encode(encoding)), expected)


@pytest.mark.parametrize(
    ("text", "expected", "notes"),
    [
        ("x\n8,38\n9,1\n", {"x": [8.38, 9.1]}, []),
        ('"Mass, g"\n8,38\n9,1\n', {"Mass, g": [8.38, 9.1]}, []),
        ("Mass, g\n8.38\n9.1\n", {"Mass, g": [8.38, 9.1]}, []),
        ("8,38\n9\n7,5\n", {"x": [8.38, 9, 7.5]}, ["no header"]),
        ('"8,38"\n"9,1"\n', {"x": [8.38, 9.1]}, ["no header"]),
        ("a,b\n8,38\n9,1\n", {"a": [8, 9], "b": [38, 1]}, []),
        ('"a","b"\n8,38\n9,1\n', {"a": [8, 9], "b": [38, 1]}, []),
        ("1,5;2,5\n3,5;4,5\n", {"x0": [1.5, 3.5], "x1": [2.5, 4.5]}, ["no header"]),
        ("1.5,a\n2.5,b\n", {"x0": [1.5, 2.5], "x1": ["a", "b"]}, ["no header"]),
        ("Title\n1.5,2,3\n2.5,4,5\n", {"x0": [1.5, 2.5], "x1": [2, 4], "x2": [3, 5]}, ["", ""]),
        ("a;b\n1.234,5;1.234\n7;12\n", {"a": [1234.5, 7], "b": [1234, 12]}, ["thousands"]),
        ('a,b\n"1,234",2.5\n7,1\n', {"a": [1234, 7], "b": [2.5, 1]}, ["thousands"]),
        ("x\n1,234,567\n12,000\n", {"x": [1234567, 12000]}, ["thousands"]),
        ("a;b\n1\u00a0234,5;1'234\n\u22122;1\n", {"a": [1234.5, -2], "b": [1234, 1]}, [""]),
        ("a;b\n1,234;0,5\n2,345;1\n", {"a": [1.234, 2.345], "b": [0.5, 1]}, []),
        ("x\n1.234\n2.345\n", {"x": [1.234, 2.345]}, []),
        ("a,b\n1,2\nNA,-\n n/a ,#N/A\n.,3\n", {"a": [1, *[nan] * 3], "b": [2, nan, nan, 3]}, []),
        ("Na\nNA\n1.5\n", {"Na": [nan, 1.5]}, []),
        ("a,b\n1,None\n2,-\n3,mild\n", {"a": [1, 2, 3], "b": ["None", "-", "mild"]}, []),
        ('a,b\n1,"p, q\nr"\n2,s\n', {"a": [1, 2], "b": ["p, q\nr", "s"]}, []),
        ("a,b\n1,True\n2,False\n", {"a": [1, 2], "b": ["True", "False"]}, []),
        ("a,b,c\n1,2\n3,4,\n", {"a": [1, 3], "b": [2, 4], "c": [nan, nan]}, []),
        ("a,b\ncm,mg/L\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}, ["units"]),
        ('Title\n""\na\n1.5\n""\n2\n', {"a": [1.5, nan, 2]}, ["'Title'"]),
        ("Size,\na,b\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}, ["'Size'"]),
        ("id,y\np,1\nq,2\nTotal,3\nSD,0.7\n", {"id": ["p", "q"], "y": [1, 2]}, ["'Total, 3'"]),
        ("id,y\nAnn,1\nMax,2\n", {"id": ["Ann", "Max"], "y": [1, 2]}, []),
        ("id,y\np,1\nq,2\nr,\n", {"id": ["p", "q", "r"], "y": [1, 2, nan]}, []),
        ("id,2019,2020\np,1,2\n", {"id": ["p"], "2019": [1], "2020": [2]}, ["holds numbers"]),
        ("0,1\n1.5,2\n2.5,3\n", {"0": [1.5, 2.5], "1": [2, 3]}, ["holds numbers"]),
        (",a,a\n1,2,3\n", {"x0": [1], "a": [2], "a_2": [3]}, ["'x0'", "'a_2'"]),
        ("<script>,[red]\n1,2\n", {"<script>": [1], "[red]": [2]}, []),
    ],
)
def test_small_files(read, text, expected, notes):
    check(read(text), expected, *notes)


@pytest.mark.parametrize(
    ("text", "message", "comma", "point"),
    [
        ("mass\n1,234\n2,500\n", "'mass' holds '1,234'", [1.234, 2.5], [1234, 2500]),
        ("mass\tn\n1,234\t1\n2\t2\n", "'mass' holds '1,234'", [1.234, 2], [1234, 2]),
        ("mass;n\n1.234;1\n2;2\n", "'mass' holds '1.234'", [1234, 2], [1.234, 2]),
        ("mass\ta\tb\n1.234\t1,5\t1.5\n", "'mass' holds '1.234'", [1234], [1.234]),
        ("8,38\n9,12\n", "Line 1 holds '8,38'", [8.38, 9.12], [8, 9]),
        ("Mass, g\n8,38\n9,12\n", "Line 2 holds '8,38'", [8.38, 9.12], [8, 9]),
    ],
)
def test_ambiguous_numbers_need_the_decimal_mark(read, text, message, comma, point):
    with pytest.raises(sk.DataError, match=f"{message}.*--decimal.*decimal="):
        read(text)
    assert read(text, decimal=",").iloc[:, 0].tolist() == comma
    assert read(text, decimal=".").iloc[:, 0].tolist() == point


def test_header_option(read):
    check(read("400,410\n1.5,2\n", header=1), {"400": [1.5], "410": [2]})
    check(read("p,q\na,b\n1.5,2\n", header=2), {"a": [1.5], "b": [2]}, "'p, q'")
    check(read("0,1\n1.5,2\n", header=0), {"x0": [0, 1.5], "x1": [1, 2]}, "no header")


@pytest.mark.parametrize("before", [0, 5000])
@pytest.mark.parametrize(("sep", "mark"), [",.", ";,"])
def test_censored_values(read, before, sep, mark):
    text = "a b\n" + "1.5 1\n" * before + "<0.5 1\n>100 1\nNA 1\n≤2 1\n0.1 1\n"
    frame = read(text.replace(" ", sep).replace(".", mark))
    assert isinstance(frame["a"].dtype, pd.IntervalDtype)
    data = observe(frame["a"])
    assert data.values[:, 0].tolist() == [1.5] * before + [-inf, 100, -inf, 0.1]
    assert data.upper[:, 0].tolist() == [1.5] * before + [0.5, inf, 2, 0.1]


@pytest.mark.parametrize("word", ["ND", "#DIV/0!", "about 3", "2,5", "True"])
@pytest.mark.parametrize("row", [1, 3, 400])
@pytest.mark.parametrize("others", [[], ["b"], ["b", "c"]])
def test_stray_word_is_kept_and_reported(read, word, row, others):
    cells = [1.5] * 400
    cells[row - 1] = word
    frame = read(pd.DataFrame({"a": cells, **dict.fromkeys(others, 2.5)}).to_csv(index=False))
    assert frame["a"].tolist() == cells
    assert (frame[others] == 2.5).all(axis=None)
    with pytest.raises(sk.DataError, match=f"'a' is not numeric: row {row} holds .*'{word}'"):
        observe(frame)


def test_surprises_far_into_a_long_file(read):
    frame = read("a,b\n" + "1.5,2\n" * 150_000 + ",\n" + "1.5,2\n" * 150_000 + "<1,x\n")
    assert frame.attrs["notes"] == ["Skipped 1 empty row."]
    assert frame.iloc[-1].tolist() == [pd.Interval(-inf, 1, "both"), "x"]
    assert frame["b"].tolist()[:-1] == [2] * 300_000


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from([",.", ";,"]))
def test_floats_round_trip(read, values, dialect):
    sep, mark = dialect
    values += np.random.default_rng(0).lognormal(sigma=30, size=50).tolist()
    frame = pd.DataFrame({"plain": [*values, 0.5], "mixed": [*map(repr, values), "word"]})
    frame["mixed"] = frame["mixed"].str.replace(".", mark)
    back = read(frame.to_csv(index=False, sep=sep, decimal=mark))
    assert back["plain"].tolist()[:-1] == back["mixed"].tolist()[:-1] == values


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("é\n8,38\n".encode("utf-16"))))
    check(sk.read_table("-"), {"é": [8.38]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        (b"PK\x03\x04\x14\x00\x00\x00", "damaged"),
        (bytes(range(256)), "not a workbook, Parquet"),
        ('a,b\n1,2\n3,"4\n5,6\n', "quote"),
        ("a,b\n1.5,2\n3,5,4\n5.5,6\n", "Row 2 has more cells"),
        ("a,b\n" + "1.5,2\n" * 300 + "3,5,4\n", "Line 302 has more cells"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_unusable_content(read, content, message):
    with pytest.raises(sk.DataError, match=message):
        read(content)


def test_unusable_paths_and_options(read, tmp_path, monkeypatch):
    with pytest.raises(sk.DataError, match=r"absent\.csv.*no such file"):
        sk.read_table(tmp_path / "absent.csv")
    with pytest.raises(sk.DataError, match="folder"):
        sk.read_table(tmp_path)
    with pytest.raises(sk.DataError, match="decimal mark"):
        read("x\n1\n", decimal=";")
    with pytest.raises(sk.DataError, match="header"):
        read("x\n1\n", header=-1)
    monkeypatch.setattr(source, "MAX_BYTES", 3)
    with pytest.raises(sk.DataError, match="over the limit"):
        read("x\n1\n")


@pytest.mark.parametrize("name", ["bmi", "meuse", "ais"])
def test_real_files(data_folder, external, name):
    check(sk.read_table(data_folder / f"{name}.csv"), external(name))
