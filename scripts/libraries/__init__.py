"""Builds the outside libraries that the packages carry. `python3 -m libraries --help` says how."""
