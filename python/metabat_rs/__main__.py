import sys

from metabat_rs.cli import main

if __name__ == "__main__":
    sys.exit(main())
