"""Trains and scores the role model that the readers ship."""
