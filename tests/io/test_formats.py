"""Workbooks, Parquet files and dates give the clean CSV file's frame."""

import datetime as dt
import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import skewkit as sk
from skewkit.io.writing import write_table

CLEAN = """site,day,zinc,count,cadmium
A,2020-01-13,1.234,3,<0.4
B,2020-02-03,0.1,4,1.25
007,2020-03-04,,5,>20
C,2021-12-01,1022.5,6,0.75
D,2021-12-02,2.5,7,0.5
"""
ROWS = [
    ["site", "day", "zinc", "count", "cadmium"],
    ["A", dt.date(2020, 1, 13), 1.234, 3, "<0.4"],
    ["B", dt.date(2020, 2, 3), 0.1, 4, 1.25],
    ["007", dt.date(2020, 3, 4), None, 5, ">20"],
    ["C", dt.date(2021, 12, 1), 1022.5, 6, 0.75],
    ["D", dt.date(2021, 12, 2), 2.5, 7, 0.5],
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return sk.read_table(tmp_path / "table", **options)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def replaced(changes):
    return [[changes.get(cell, cell) for cell in row] for row in ROWS]


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"cover": [["Soil survey"], ["Samples", 5]], "data": ROWS},
        {"data": [["Soil survey"], [], *ROWS[:3], [], *ROWS[3:], [], ["Total", None, 1026.334]]},
        {"data": [[], [], *([None, *row] for row in ROWS)]},
        {"data": replaced({"<0.4": "<0,4", 0.75: " 0,75 "})},
        {"data": replaced({None: "n/a", 3: "3", 0.1: "0.1"})},
        {"data": replaced({None: "#N/A", dt.date(2020, 1, 13): "13.01.2020"})},
    ],
)
def test_workbooks(read, sheets):
    assert_frame_equal(read(workbook(**sheets)), read(CLEAN), check_exact=True)


def test_a_merged_label_belongs_to_each_of_its_rows(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=ROWS)))
    book["data"].merge_cells("A2:A4")
    book.save(file := io.BytesIO())
    assert list(read(file.getvalue())["site"]) == list("AAACD")


def test_choosing_a_sheet(read):
    book = workbook(north=ROWS, south=replaced({3: 30}))
    with pytest.raises(sk.DataError, match="'north' and 'south'; choose one with --sheet"):
        read(book)
    assert read(book, sheet="south")["count"][0] == read(book, sheet=3)["count"][0] == 30
    with pytest.raises(sk.DataError, match="did you mean 'south'"):
        read(book, sheet="suoth")
    with pytest.raises(sk.DataError, match="not a workbook"):
        read(CLEAN, sheet="south")


def test_a_workbooks_errors_and_doubts_are_reported(read):
    with pytest.raises(sk.DataError, match="row 2 holds '#DIV/0!'"):
        sk.fit(read(workbook(data=replaced({0.1: "#DIV/0!"})))["zinc"], "normal")
    with pytest.raises(sk.DataError, match=r"'zinc' holds '1,234'.*--decimal"):
        read(workbook(data=replaced({0.1: "1,234", "<0.4": 0.4})))
    with pytest.raises(sk.DataError, match="damaged"):
        read(workbook(data=ROWS)[:900])


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("site"),
        lambda frame: frame.astype({"site": "category", "zinc": "Float64", "count": "Int16"}),
        lambda frame: frame.assign(cadmium=["<0.4", "1.25", ">20", "0.75", "0.5"]),
        lambda frame: frame.set_axis([9, 2, 7, 4, 1]),
    ],
)
def test_parquet(read, change):
    clean = read(CLEAN)
    assert_frame_equal(read(change(clean).to_parquet()), clean, check_exact=True)


def test_standard_input(read, monkeypatch):
    for content in workbook(data=ROWS), read(CLEAN).to_parquet():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert_frame_equal(sk.read_table("-"), read(CLEAN))


def test_parquet_names_its_extra(read, monkeypatch):
    content = read(CLEAN).to_parquet()
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(sk.DataError, match=r"\[parquet\]"):
        read(content)


@pytest.mark.parametrize(
    "clock", ["", " %H:%M", "T%H:%M:%S", " %I:%M %p", " %H:%M:%S.%f", " %H:%M:%S+00:00"]
)
@pytest.mark.parametrize(
    "day",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%m/%d/%y",
        "%d-%b-%y",
        "%B %d, %Y",
    ],
)
def test_dates(read, day, clock):
    times = pd.date_range("1999-11-02", periods=40, freq="4001min" if clock else "3D", unit="us")
    text = pd.DataFrame({"when": times.strftime(day + clock), "y": range(40)}).to_csv(index=False)
    assert (read(text)["when"] == times).all()


def test_dates_in_doubt(read):
    text = "when,y\n03/04/2020,1\n05/04/2020,2\n"
    with pytest.raises(sk.DataError, match=r"'when' holds '03/04/2020'.*--dates"):
        read(text)
    assert read(text, dates="day-first")["when"][0] == pd.Timestamp(2020, 4, 3)
    assert read(text, dates="month-first")["when"][0] == pd.Timestamp(2020, 3, 4)
    with pytest.raises(sk.DataError, match="day first in '13/04/2020' but the month first in"):
        read(text + "13/04/2020,3\n04/14/2020,4\n")
    with pytest.raises(sk.DataError, match="'13/04/2020', which is not month-first"):
        read(text + "13/04/2020,3\n", dates="month-first")
    with pytest.raises(sk.DataError, match="time zone"):
        read("when,y\n2020-01-01 10:00Z,1\n2020-01-01 11:00,2\n")


def test_zones_gaps_and_strays_among_dates(read):
    zoned = read("when,y\n2020-03-29T01:30+01:00,1\nNA,2\n2020-03-29T03:30+02:00,3\n")["when"]
    assert zoned[2] - zoned[0] == pd.Timedelta(hours=1)
    assert pd.isna(zoned[1])
    stray = read("when,y\n2020-02-28,1\n2020-02-30,2\n2020-03-01,3\n")["when"]
    assert list(stray) == [pd.Timestamp(2020, 2, 28), "2020-02-30", pd.Timestamp(2020, 3, 1)]


def test_codes_stay_text_and_percentages_are_numbers(read):
    frame = read("id,plot,lot,wet\n007,1-2-10,45-67-89,5%\n120,1-2-11,55-67-80,12.5 %\n")
    assert frame.iloc[0].tolist() == ["007", "1-2-10", "45-67-89", 5]
    assert frame["wet"][1] == 12.5
    assert read("wet\n0.05\n0.07\n6%\n")["wet"][2] == "6%"


def test_a_written_table_reads_back_and_holds_no_formula(read, tmp_path):
    clean = read(CLEAN)
    write_table(clean, tmp_path / "out.csv")
    assert_frame_equal(sk.read_table(tmp_path / "out.csv"), clean)
    write_table(pd.DataFrame({"=a": ["=1+1", "@b", np.nan], "b": -1.5}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "'=a,b\n'=1+1,-1.5\n'@b,-1.5\n,-1.5\n"
