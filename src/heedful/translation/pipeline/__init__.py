"""What `--raw` turns off: splitting, protection, recovery and checks, around any model."""
