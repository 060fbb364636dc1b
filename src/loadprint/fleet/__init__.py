"""Readings as whole days, with findings for all that was repaired or set aside."""
