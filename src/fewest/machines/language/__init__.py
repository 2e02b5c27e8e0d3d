"""The typed language of guards and actions."""
