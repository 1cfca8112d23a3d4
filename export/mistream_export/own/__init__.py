"""Trains a bundle on a lab's own coded data."""
