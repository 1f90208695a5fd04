import sys

from metabat_rs.cli import main

sys.exit(main())
