"""A module for each model family: its settings, its table of names, and how it is asked for a language."""
