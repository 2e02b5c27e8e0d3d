"""Readers and writers, one module to a file format."""
