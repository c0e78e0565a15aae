"""From a file or standard input to text."""

import io
import math
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from os import PathLike
from typing import IO

from charset_normalizer import from_bytes

from skewkit.core.errors import DataError

MAX_BYTES = 10**9
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = (
    "The file is not UTF-8, UTF-16 or Western Windows text; "
    "if it is a spreadsheet or a Parquet file, save it as CSV."
)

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
def open_text(path: str | PathLike[str]) -> Iterator[Text]:
    """Open a file, or standard input if `path` is "-"."""
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if path == "-" or not file.seekable():
                file = io.BytesIO(file.read(MAX_BYTES + 1))
            encoding = _encoding(file)
            yield Text(stack.enter_context(io.TextIOWrapper(file, encoding)))
    except UnicodeError:
        raise DataError(NOT_TEXT) from None
    except OSError as error:
        cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror
        raise DataError(f"Cannot read {str(path)!r}: {str(cause).lower()}.") from None


def _encoding(file: IO[bytes]) -> str:
    size = file.seek(0, io.SEEK_END)
    if size > MAX_BYTES:
        raise DataError(
            f"The file is over the limit of {MAX_BYTES / 1e9:g} GB; keep fewer rows or columns."
        )
    file.seek(0)
    # Its scores are made for prose: on a short table they prefer "â‰¤" to "≤". So we ask for
    # every candidate that fits, and go by our own order.
    matches = from_bytes(
        file.read(size), cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise DataError(NOT_TEXT)
    return min((match.encoding for match in matches), key=ENCODINGS.index)
