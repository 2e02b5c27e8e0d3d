"""The search for short executable paths that meet goals."""
