"""Data and control dependences between the transitions of one machine."""
