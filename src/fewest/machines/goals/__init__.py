"""What a suite can be asked to cover."""
