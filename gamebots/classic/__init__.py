"""Planning and prediction, as plain functions. See docs/planning.md."""
