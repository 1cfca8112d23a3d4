"""Results as tables, for spreadsheets and statistics packages."""
