"""Analyses many files: in parcels of sessions, on this computer or a cluster."""
