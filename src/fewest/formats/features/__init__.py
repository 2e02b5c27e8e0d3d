"""Feature models."""
