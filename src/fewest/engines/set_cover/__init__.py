"""Set cover, for suites of either kind of model."""
