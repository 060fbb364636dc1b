"""Put a result into a folder that may hold an earlier one, and the user's own files.

A list of checksums says which files are ours to replace. The old files all leave before a new one
comes, so a run that is killed leaves files missing, never a mix of two results.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from loadprint.errors import InputError, some
from loadprint.output import PathLike

FILES = (
    "days.csv", "meters.csv", "profiles.csv", "segments.csv", "shapes.csv", "patterns.loadprint",
)  # fmt: skip
CHECKSUMS = "patterns.sha256"


def _checksum(path: Path) -> bytes:
    """The file's line in the format of ``sha256sum``."""
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n".encode()


@contextmanager
def _refusing(folder: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror or error}).") from None


def check_folder(folder: PathLike) -> None:
    """Refuse a folder in which writing would destroy something that we did not write."""
    target = Path(folder)
    with _refusing(folder):
        if os.path.lexists(target) and not target.is_dir():
            raise InputError(f"{folder} is a file. Give a folder for the results.")
        if not target.absolute().parent.is_dir():
            raise InputError(f"the folder {target.parent} does not exist.")
        listed = target / CHECKSUMS
        ours = listed.read_bytes().splitlines(keepends=True) if listed.exists() else []
        present = [target / name for name in FILES if os.path.lexists(target / name)]
        foreign = [
            path.name for path in present if not path.is_file() or _checksum(path) not in ours
        ]
    if not all(line[66:].decode(errors="replace").strip() in FILES for line in ours):
        foreign.append(CHECKSUMS)
    if foreign:
        raise InputError(
            f"{folder}: the results would replace {some(foreign, len(FILES))}, which loadprint did "
            "not write or which changed since. Move what is there, or use another folder."
        )


def _swap(target: Path, new: Path, old: Path) -> None:
    leaving = [name for name in (*reversed(FILES), CHECKSUMS) if (target / name).exists()]
    moves = [(target / name, old / name) for name in leaving]
    moves += [(new / name, target / name) for name in (CHECKSUMS, *FILES)]
    with ExitStack() as undo:
        for start, end in moves:
            start.replace(end)
            undo.callback(end.replace, start)
        undo.pop_all()


@contextmanager
def replacing(folder: PathLike) -> Iterator[Path]:
    """Yield a scratch folder whose ``FILES`` move into ``folder`` once the block has ended well."""
    target = Path(folder).resolve()
    is_new = not target.is_dir()
    home = target.parent if is_new else target
    with _refusing(folder), tempfile.TemporaryDirectory(".partial", ".patterns.", home) as scratch:
        new = Path(scratch, "new")
        new.mkdir()
        yield new
        (new / CHECKSUMS).write_bytes(b"".join(_checksum(new / name) for name in FILES))
        check_folder(folder)
        if is_new:
            new.rename(target)
        else:
            _swap(target, new, Path(scratch))
