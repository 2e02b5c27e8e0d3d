"""What reports show of a tree."""
