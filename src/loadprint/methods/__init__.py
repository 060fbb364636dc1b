"""The algorithms: functions on arrays under thin estimators, with no I/O."""
