"""Complete suites: a machine unfolded into a Mealy machine, and the engine's tests for that."""
