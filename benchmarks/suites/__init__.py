"""Sizes and times of suites for tree, flat and feature models. See __main__.py."""
