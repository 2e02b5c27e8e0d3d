"""Walking, counting and ranking the tuples that rows hold."""
