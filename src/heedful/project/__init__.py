"""Keeps a project's files translated, release after release. `run.sync` is the way in."""
