"""What reports show of a machine."""
