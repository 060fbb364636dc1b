"""The model file: a zip of one JSON document and plain arrays. Loading it runs no code."""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from loadprint.arrays import Array
from loadprint.errors import InputError
from loadprint.models.parts import PARTS
from loadprint.output import PathLike, atomic
from loadprint.stored import require

FORMAT = 1
MAX_UNPACKED_BYTES = 4 << 30
_INDEX = "model.json"
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, EOFError, RuntimeError, OSError)


class _NewerError(Exception):
    """The file is whole, but a later release wrote it."""


def _encode(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if is_dataclass(value):
        content = {each.name: _encode(getattr(value, each.name), arrays) for each in fields(value)}
        return {"part": type(value).__name__, "fields": content}
    if isinstance(value, tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        with archive.open(f"{value['array']:d}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    part = getattr(import_module(f"loadprint.{PARTS[value['part']]}"), value["part"])
    return part(**{name: _decode(item, archive) for name, item in value["fields"].items()})


def save_model(model: Any, path: PathLike) -> None:
    """Write a model. The same model always gives the same bytes."""
    arrays: list[Array] = []
    index = {"program": "loadprint", "format": FORMAT, "model": _encode(model, arrays)}
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_INDEX, "w") as member:
            member.write(json.dumps(index, indent=1, allow_nan=False).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read(archive: zipfile.ZipFile) -> Any:
    unpacked = sum(member.file_size for member in archive.infolist())
    require(unpacked <= MAX_UNPACKED_BYTES, "at most 4 GB when unpacked")
    index = json.loads(archive.read(_INDEX))
    require(index["program"] == "loadprint", "a loadprint model")
    if index["format"] > FORMAT:
        raise _NewerError(f"format {index['format']}, and this release reads up to {FORMAT}")
    model = _decode(index["model"], archive)
    require(hasattr(model, "save"), "a whole model")
    return model


def load_model(path: PathLike) -> Any:
    """Open a saved model: a ``MeterModel``, a ``DayModel`` or a ``PatternModel``."""
    try:
        file = open(path, "rb")  # noqa: PTH123, SIM115
    except OSError as error:
        raise InputError(f"{path}: the model cannot be opened ({error.strerror}).") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(archive)
    except _NewerError as error:
        raise InputError(f"{path}: a newer loadprint saved this ({error}). Upgrade.") from None
    except (zipfile.BadZipFile, zlib.error, MemoryError, *_DAMAGE) as error:
        raise InputError(
            f"{path}: this is not a loadprint model, or it is damaged ({error}). "
            "Copy it again, or train a new one."
        ) from None
