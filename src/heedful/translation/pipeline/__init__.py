"""What `--raw` turns off: splitting, protection, recovery and checks, around any model.

documents → segment → sentence → relay → tries, and back through repair and assembly. docs/internals.md shows the way.
"""
