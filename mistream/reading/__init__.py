"""Turns files and live feeds into records, through the readers that plugins offer."""
