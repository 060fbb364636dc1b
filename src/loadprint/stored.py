"""What a model file can hold.

A stored part is a frozen dataclass whose fields are arrays of numbers, JSON scalars, other stored
parts, or tuples of these. Its ``__post_init__`` checks shapes and indices with the functions here,
so a damaged file is refused when it is loaded. ``models/file.py`` lists the parts by name.
"""

from typing import Any

import numpy as np


def require(holds: Any, what: str) -> None:
    """Refuse a part of which ``what`` is not true."""
    if not holds:
        raise ValueError(f"expected {what}")


def require_floats(array: Any, *shape: int | None) -> None:
    """Require finite floats of this shape, where ``None`` allows any length."""
    _require_array(array, "f", shape)
    require(np.isfinite(array).all(), "finite numbers")


def require_indices(array: Any, below: int, *shape: int | None) -> None:
    """Require integers from 0 up to but not including ``below``, of this shape."""
    _require_array(array, "iu", shape)
    require(array.size == 0 or (array.min() >= 0 and array.max() < below), f"indices below {below}")


def _require_array(array: Any, kinds: str, shape: tuple[int | None, ...]) -> None:
    require(isinstance(array, np.ndarray) and array.dtype.kind in kinds, "an array of numbers")
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(fits, f"an array of shape {shape}, not {array.shape}")
