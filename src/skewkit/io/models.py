"""Saving a model as JSON, and loading it."""

import json
from hashlib import sha256
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

from skewkit.core.errors import DataError
from skewkit.core.files import PathName, replacing
from skewkit.core.plain import Plain, from_plain, to_plain
from skewkit.io.source import open_bytes, require_size

FORMAT, VERSION = "skewkit model", 1

# A class can be rebuilt once its module is imported. Each kind of model lives in one package.
_PACKAGES = {
    "distribution": "skewkit.distributions",
    "fit": "skewkit.fitting",
    "regression": "skewkit.regression",
    "process": "skewkit.processes",
}


def kind_of(model: Any) -> str:
    """The word for a model in its file: distribution, fit, regression or process."""
    for kind, package in _PACKAGES.items():
        if isinstance(model, Plain) and type(model).__module__.startswith(f"{package}."):
            return kind
    raise DataError(
        "Only a distribution, fit, comparison, regression or process can be saved, "
        f"not a {type(model).__name__}."
    )


def save(model: Any, path: PathName) -> None:
    """Write a distribution, fit, comparison, regression or process to a JSON file.

    The file includes the data that was fitted. It is replaced whole or not at all.
    """
    arrays: dict[int, Any] = {}
    content = {"kind": kind_of(model), "model": to_plain(model, arrays)}
    content["arrays"] = [array for _, array in arrays.values()]
    body = _encoded(content)
    heading = _encoded({"format": FORMAT, "version": VERSION, "checksum": _checksum(body)})
    text = heading[:-1] + b"," + body[1:]  # The two objects as one.
    require_size(len(text))
    with replacing(path) as file:
        file.write(text)


def load(path: PathName) -> Any:
    """Read what `save` wrote, in this release or an earlier one. No code from the file is run.

    Raises:
        DataError: If the file is not a saved model, is damaged, or needs a newer skewkit.
    """
    name = repr(str(path))
    with open_bytes(path) as file:
        text = file.read()
    try:
        saved = json.loads(text, object_hook=lambda part: part)  # A hook lets Ctrl-C in.
    except (ValueError, RecursionError):
        raise DataError(f"{name} is not a saved model, or it is damaged.") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise DataError(f"{name} is not a model that skewkit saved.")
    version = saved.get("version")
    if isinstance(version, int) and version > VERSION:
        raise DataError(
            f"{name} has format version {version}, from a newer skewkit than this one, which "
            f"reads up to {VERSION}; upgrade skewkit."
        )
    try:
        if version != VERSION or not _intact(saved, text):
            raise DataError("It has changed since it was saved.")
        for package in {"skewkit.distributions", _PACKAGES[saved["kind"]]}:
            for module in walk_packages(import_module(package).__path__, f"{package}."):
                import_module(module.name)
        return from_plain(saved["model"], from_plain(saved["arrays"]))
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        cause = error if isinstance(error, DataError) else "A part is missing or of the wrong kind."
        raise DataError(f"{name} is damaged. {cause}") from None


def _intact(saved: dict[str, Any], text: bytes) -> bool:
    """Whether the checksum holds. Only a file that was respaced needs the slow encoding again."""
    content = {key: saved[key] for key in ("kind", "model", "arrays")}
    as_written = b"{" + text[text.find(b'"kind"') :]
    checksum = saved["checksum"]
    return checksum == _checksum(as_written) or checksum == _checksum(_encoded(content))


def _encoded(data: Any) -> bytes:
    """Arrays turn into lists one at a time, which saves memory and lets Ctrl-C in."""
    return json.dumps(data, allow_nan=False, separators=(",", ":"), default=to_plain).encode()


def _checksum(body: bytes) -> str:
    return sha256(body).hexdigest()
