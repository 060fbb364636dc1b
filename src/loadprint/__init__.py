"""Tell what kind of consumer is behind an electricity meter from its interval readings."""

from importlib import import_module
from typing import Any

# Names load on first use, so that classifying never pays for scikit-learn or JAX.
_HOMES = {
    "Fleet": "fleet.fleet",
    "InputError": "errors",
    "read_fleet": "fleet.lazy",
    "scan_fleet": "fleet.lazy",
    "read_labels": "reading.labels",
    "simulate_fleet": "simulate",
    "workers": "parallel",
    "write_table": "output",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'loadprint' has no attribute {name!r}")
    return getattr(import_module(f"loadprint.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
