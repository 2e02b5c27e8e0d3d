"""The stages between a planned path and a finished suite."""
