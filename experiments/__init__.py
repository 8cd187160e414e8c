"""The paper's evidence, rerun on a CPU. docs/experiments.md has the results."""
