"""Typical days, segments of like meters and typical profiles, from readings alone."""

from loadprint.workflows.patterns.find import find_patterns
from loadprint.workflows.patterns.result import Patterns

__all__ = ["Patterns", "find_patterns"]
