"""From a file or standard input to bytes, and from those to text."""

import io
import math
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO

from charset_normalizer import from_bytes

from skewkit.core.errors import DataError
from skewkit.core.files import PathName, file_errors

MAX_BYTES = 10**9
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = "The file is not a workbook, Parquet, or UTF-8, UTF-16 or Western Windows text."

# A line of nothing but spaces and separators. A lone "" is not one: it is a missing value.
_EMPTY_ROW = re.compile(r'\n(?=[\s,;"])(?: |(?:"")?[,;\t](?:"")?)*+(?=\n)')


class Text(io.TextIOBase):
    """Text served in blocks of whole lines, with each empty row made a blank line."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.empty_rows = self._trailing = 0

    def start_after(self, lines: int) -> "Text":
        """Go back to the top, and then skip so many lines."""
        self._stream.seek(0)
        for _ in range(lines):
            self._stream.readline()
        self.empty_rows = self._trailing = 0
        return self

    def read(self, size: int | None = None, /) -> str:
        """The next block, whatever the size asked for."""
        block = self._stream.read(1 << 18) + "".join(islice(self._stream, 20))
        if "\0" in block:
            raise DataError(NOT_TEXT)
        if not block:
            return ""
        block = block.removeprefix("\ufeff").removesuffix("\n")
        block, empty = _EMPTY_ROW.subn("\n", f"\n{block}\n")
        # Empty rows at the end count only once something follows them.
        if filled := len(block.rstrip("\n")):
            trailing = len(block) - filled - 1
            self.empty_rows += self._trailing + empty - trailing
            self._trailing = trailing
        return block[1:]


@contextmanager
def open_bytes(path: PathName) -> Iterator[IO[bytes]]:
    """Open a file, or standard input if `path` is "-"."""
    with file_errors("read", path), ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not file.seekable():
            file = io.BytesIO(file.read(MAX_BYTES + 1))
        require_size(file.seek(0, io.SEEK_END))
        file.seek(0)
        yield file


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"The file is over the limit of {MAX_BYTES / 1e9:g} GB; keep fewer rows or columns."
        )


@contextmanager
def as_text(file: IO[bytes]) -> Iterator[Text]:
    try:
        with io.TextIOWrapper(file, _encoding(file)) as stream:
            yield Text(stream)
    except UnicodeError:
        raise DataError(NOT_TEXT) from None


def _encoding(file: IO[bytes]) -> str:
    file.seek(0)
    # Its scores are made for prose: on a short table they prefer "â‰¤" to "≤". So we ask for
    # every candidate that fits, and go by our own order.
    matches = from_bytes(
        file.read(), cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise DataError(NOT_TEXT)
    return min((match.encoding for match in matches), key=ENCODINGS.index)
