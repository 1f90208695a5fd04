"""Fit the weights of the pooled method's confidence and trust. `--help` says how."""

from fitting.confidence import main

if __name__ == "__main__":
    main()
