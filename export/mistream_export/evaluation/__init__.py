"""Scores a bundle, or a baseline, against labels that people made."""
