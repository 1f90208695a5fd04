"""Starts the `metabat-rs` command."""

import gc
import signal
import sys


def main() -> int:
    # Until the command has loaded there is nothing to clean up, and Ctrl-C need not print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make many objects and no garbage. Searching them, here and at exit, slows a small run.
    gc.set_threshold(100_000)
    from metabat_rs import cli

    status = cli.main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(main())
