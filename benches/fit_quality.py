"""Fit how often each kind of genome has each marker family. `--help` says how."""

from fitting.quality import main

if __name__ == "__main__":
    main()
