"""Fit the marker model. `--help` says how."""

from fitting.markers import main

if __name__ == "__main__":
    main()
