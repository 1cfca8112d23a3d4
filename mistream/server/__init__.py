"""The live server: an API and a dashboard over one engine and one store."""
