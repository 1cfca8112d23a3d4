"""The built-in transcript readers."""
