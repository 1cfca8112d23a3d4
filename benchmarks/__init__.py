"""Measures speed and memory. Run on a quiet machine."""
