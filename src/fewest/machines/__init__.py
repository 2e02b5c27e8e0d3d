"""State machines with guards and variables, and their regression suites."""
