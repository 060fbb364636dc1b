"""The program's entry point."""

import atexit
import gc

from loadprint.cli import main


def run() -> None:
    # Imports make many objects and little garbage, and none needs searching for at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main(prog_name="loadprint")


if __name__ == "__main__":
    run()
