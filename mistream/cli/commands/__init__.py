"""The subcommands. Each module holds a click command of its own name."""
