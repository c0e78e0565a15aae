"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO, TypeAlias

from skewkit.core.errors import DataError

PathName: TypeAlias = str | os.PathLike[str]


@contextmanager
def file_errors(action: str, path: PathName) -> Iterator[None]:
    """Report a failure to read or write as a `DataError`."""
    if not isinstance(path, str | os.PathLike):  # `open` would take a number for an open file.
        raise DataError(f"The path must be a file's name, but its type is {type(path).__name__}.")
    try:
        yield
    except OSError as error:
        cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror
        raise DataError(f"Cannot {action} {str(path)!r}: {str(cause or error).lower()}.") from None


@contextmanager
def replacing(path: PathName) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has finished."""
    with file_errors("write", path):
        if os.path.exists(path) and not os.path.isfile(path):  # Such as a pipe.
            with open(path, "wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".skewkit-{token_hex(6)}")
        try:
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
