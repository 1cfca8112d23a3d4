"""The torch networks behind the default bundle."""
