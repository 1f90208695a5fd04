"""Starts the `metabat-rs` command."""

import signal
import sys


def main() -> int:
    # Until the command has loaded there is nothing to clean up, and Ctrl-C need not print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from metabat_rs import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
