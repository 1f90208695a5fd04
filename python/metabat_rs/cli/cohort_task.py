"""A job of a cohort, run in its working folder: `python -m metabat_rs.cli.cohort_task TASK THREADS`."""

import sys

from metabat_rs.cli import guarded


def _run() -> int:
    from metabat_rs.cohort.tasks import run_task

    run_task(sys.argv[1], int(sys.argv[2]))
    return 0


if __name__ == "__main__":
    sys.exit(guarded(_run))
