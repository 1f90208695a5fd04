"""Fit the codon usage by which reading frames are found. `--help` says how."""

from fitting.codons import main

if __name__ == "__main__":
    main()
