"""Files and frames in, one table of readings out."""
