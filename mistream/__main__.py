"""Runs the command line as `python -m mistream`."""

from mistream.cli import main

main(prog_name="mistream")
