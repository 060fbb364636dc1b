"""Typical shapes of days and weeks: finding them, and putting them into words."""
