"""Fit the TDP model. `--help` says how."""

from fitting.tdp import main

if __name__ == "__main__":
    main()
