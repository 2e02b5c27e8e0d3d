"""What differs between two versions of a machine, and what that touches."""
