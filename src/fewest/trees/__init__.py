"""And/xor trees with constraints, and their n-wise suites."""
