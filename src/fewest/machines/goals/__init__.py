"""What a suite can be asked to cover, and how a test is judged to have covered it."""
