"""The built-in analyzers and readers."""
