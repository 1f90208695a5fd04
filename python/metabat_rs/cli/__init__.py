"""The `metabat-rs` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import errno
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from metabat_rs import __version__
from metabat_rs.cli.signals import unwinding_at_signals
from metabat_rs.drop_ins import DROP_INS
from metabat_rs.errors import MetabatError, ParameterError

# Only the chosen command's module is imported, which keeps the start quick.
COMMANDS = {
    "main commands": {
        "bin": "sort the contigs of one assembly into bins (MAGs)",
        "cohort": "bin many assemblies and make one catalogue, here or on a cluster",
        "catalogue": "dereplicate bins, and measure their abundance in each sample",
        "refine": "combine and improve the bins of any binners",
        "demo": "make a small example data set and bin it",
    },
    "before and after binning": {
        "depth": "compute each contig's coverage from reads or alignments",
        "assess": "estimate the completeness and contamination of any bins",
        "export": "write the input files for GTDB-Tk and dRep",
    },
    "benchmarks and models": {
        "simulate": "make a mock community from your genomes",
        "evaluate": "score bins against the true genome of each contig",
        "fit": "fit the medoid method's composition model to your genomes",
    },
    "replacing MetaBAT": {
        "shims": "write programs with MetaBAT's names for PATH",
        **{name: summary for name, (_, summary) in DROP_INS.items()},
    },
}
# What the loader of shared libraries and Python's threads say when they get none.
_SIGNS_OF_NO_MEMORY = ("failed to map segment", "cannot map zero-fill pages", "can't start new thread")


def main(arguments: Sequence[str] | None = None) -> int:
    return guarded(lambda: _dispatch(list(sys.argv[1:] if arguments is None else arguments)))


def guarded(command: Callable[[], int]) -> int:
    """Return the exit status: 0, 1 for bad data, 2 for bad usage, 130 for an interrupt."""
    # NumPy does no linear algebra for us, and its idle threads would not be bound by -t.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.basicConfig(format="%(message)s")
    logging.getLogger("metabat_rs").setLevel(logging.INFO)
    try:
        with unwinding_at_signals():
            status = command()
            if sys.stdout:
                sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except MetabatError as error:
        return _fail(str(error), 2 if isinstance(error, ParameterError) else 1)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            return _fail("out of memory", 1)
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except MemoryError as error:
        return _fail(f"out of memory: {error}".removesuffix(": "), 1)
    except (ImportError, RuntimeError) as error:
        if not any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY):
            raise
        return _fail("out of memory", 1)


def _dispatch(arguments: list[str]) -> int:
    if arguments and arguments[0] in DROP_INS:
        drop_in = import_module(f"metabat_rs.compat.{DROP_INS[arguments[0]][0]}")
        return int(drop_in.main(arguments[1:]))
    parser = argparse.ArgumentParser(
        prog="metabat-rs",
        usage="%(prog)s COMMAND [options]",
        description=_overview(),
        epilog="`metabat-rs COMMAND --help` explains a command. To start, try `metabat-rs demo`.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"metabat-rs {__version__}")
    commands = parser.add_subparsers(
        prog=parser.prog, dest="command", required=True, metavar="COMMAND", help=argparse.SUPPRESS
    )
    for group in COMMANDS.values():
        for name, summary in group.items():
            commands.add_parser(name, description=f"{summary[0].upper()}{summary[1:]}.")
    name = parser.parse_args(arguments[:1]).command
    module = import_module(f"metabat_rs.cli.{name}")
    module.add_arguments(commands.choices[name])
    module.run(commands.choices[name].parse_intermixed_args(arguments[1:]))
    return 0


def _overview() -> str:
    """The commands under their headings, which argparse cannot give to subcommands."""
    lines = ["Recover metagenome-assembled genomes (MAGs) from an assembly."]
    for heading, group in COMMANDS.items():
        width = max(map(len, group))
        lines += ["", f"{heading}:", *(f"  {name:{width}}  {summary}" for name, summary in group.items())]
    return "\n".join(lines)


def _fail(message: str, status: int) -> int:
    print(f"metabat-rs: error: {message}", file=sys.stderr)
    return status
