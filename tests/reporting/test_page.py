import base64
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import skewkit as sk
from skewkit.reporting import page


class Page(HTMLParser):
    """A written report's tags, text, code, and the text of its pictures."""

    def __init__(self, report, folder):
        super().__init__()
        self.path, self.tags, self.text = folder / "page.html", [], ""
        report.to_html(self.path)
        self.source = self.path.read_text("utf-8")
        self.feed(self.source)
        self.code = unescape(re.search("<code>(.*)</code>", self.source, re.DOTALL)[1])
        sources = (attributes["src"] for tag, attributes in self.tags if tag == "img")
        pictures = (ElementTree.fromstring(base64.b64decode(s.split(",")[1])) for s in sources)
        self.pictures = ["".join(picture.itertext()) for picture in pictures]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


@pytest.fixture(scope="module")
def geyser(faithful, tmp_path_factory):
    return Page(faithful, tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="module")
def marked_up(hostile, tmp_path_factory):
    return Page(hostile, tmp_path_factory.mktemp("page"))


def test_conclusions_come_first_and_the_code_last(geyser):
    marks = "Conclusions", "At a glance", "Is it normal?", "Ranking of the models", "sk.analyze("
    places = [geyser.text.index(mark) for mark in marks]
    assert places == sorted(places)
    assert len(geyser.pictures) == 5
    assert "table = sk.datasets.faithful()" in geyser.code


def test_it_refers_to_nothing_outside_itself(geyser):
    anchors = {f"#{attributes['id']}" for _, attributes in geyser.tags if "id" in attributes}
    for _, attributes in geyser.tags:
        assert attributes.get("src", "data:").startswith("data:")
        assert attributes.get("href", "#overview") in anchors
    assert not re.search(r"url\(|@import|<script|<link", geyser.source)


def test_names_stay_text(hostile, marked_up):
    column = next(iter(hostile.by_column()))
    assert "script" not in [tag for tag, _ in marked_up.tags]
    for name in column, hostile.by, *hostile:
        assert name in marked_up.text
        assert name in marked_up.pictures[0]
        assert name in repr(hostile)


def test_the_code_makes_the_same_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(size=(24, 2)).round(2)
    frame = pd.DataFrame(values, columns=['it\'s "a"', "b"])
    frame.to_csv("lab's.csv", sep=";", decimal=",", index=False)
    table = sk.read_table("lab's.csv", decimal=",")
    report = sk.analyze(table, frame.columns[0], seed=3)
    written = Page(report, tmp_path)
    exec(written.code, {})
    assert (tmp_path / "report.html").read_text("utf-8") == written.source
    with pytest.raises(sk.DataError, match="is the data"):
        report.to_html(tmp_path / "lab's.csv")
    # The file no longer gives a table that was filtered, although its attrs still name the file.
    assert "read_table" not in sk.analyze(table[:20], "b").recipe.code()


def test_a_failure_leaves_the_last_report(faithful, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "r.html").write_text("before")
    monkeypatch.setattr(page, "as_svg", interrupt)
    with pytest.raises(KeyboardInterrupt):
        faithful.to_html(tmp_path / "r.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_a_long_report_drops_plots_and_says_so(faithful, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_DRAWN", 1)
    written = Page(faithful, tmp_path)
    assert len(written.pictures) == 2
    assert "last 2 sections have no plots" in written.text


def test_the_command_writes_the_report_without_a_display(tmp_path):
    np.savetxt(tmp_path / "lab.csv", np.random.default_rng(0).normal(size=20), header="mass")
    run = "from skewkit.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", run, "analyze", "lab.csv", "--plot", "lab.png"],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "tkagg", "DISPLAY": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "lab-report.html" in done.stderr
    assert "sk.read_table('lab.csv')" in unescape((tmp_path / "lab-report.html").read_text("utf-8"))
    assert (tmp_path / "lab.png").read_bytes().startswith(b"\x89PNG")


# The report runs no script, so a page around it takes the measurements.
_PROBE = """<iframe style="width: 360px" srcdoc="{}" onload="
  const page = this.contentDocument, root = page.documentElement;
  page.querySelectorAll('details').forEach(each => each.open = true);
  const drawn = [...page.images].filter(each => each.naturalWidth).length;
  this.after(`drawn=${{drawn}} overflow=${{root.scrollWidth - root.clientWidth}}`)"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_phone_shows_every_picture_and_needs_no_sideways_scrolling(marked_up, tmp_path):
    probe = tmp_path / "probe.html"
    quoted = marked_up.source.replace("&", "&amp;").replace('"', "&quot;")
    probe.write_text("<meta charset=utf-8>" + _PROBE.format(quoted), "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", probe.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert f"drawn={len(marked_up.pictures)} overflow=0" in done.stdout
