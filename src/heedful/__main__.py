"""The `heedful` command. Python's own housekeeping would be a good part of a short run."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    def leave() -> None:
        """After all other clean-up. All that remains is to take the modules apart."""
        with suppress(OSError, ValueError):
            if status == 0:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(0)

    status: object = None
    gc.set_threshold(100_000)  # the imports alone make half as many objects, and no garbage
    atexit.register(leave)
    from heedful import cli

    try:
        cli.main()
    except SystemExit as end:
        status = end.code
        raise


if __name__ == "__main__":
    main()
