"""Files for other tools, which Fewest does not read back."""
