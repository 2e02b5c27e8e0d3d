"""Several searches, each with its own plan, within one budget."""
