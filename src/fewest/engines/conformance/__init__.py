"""Complete suites for Mealy machines. `solve.complete_suite` is the way in."""
