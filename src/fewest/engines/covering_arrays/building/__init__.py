"""Building a first complete suite."""
