"""Trained models of meters and days, their calibration and their file."""
