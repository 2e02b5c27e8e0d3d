"""The public functions, which mirror the commands."""
