"""Searches, the batch that they share, and the runner that takes jobs through it."""
