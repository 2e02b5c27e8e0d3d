"""Arrays that algebra gives, as starting points."""
