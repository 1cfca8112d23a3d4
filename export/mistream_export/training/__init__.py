"""Fits the networks of the default bundle."""
