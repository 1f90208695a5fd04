from collections.abc import Sequence
from typing import Any

from metabat_rs.arrays import Labels
from metabat_rs.assembly import Assembly
from metabat_rs.jobs import Job
from metabat_rs.sources import Source, StrPath

__version__: str

# The machine
def available_threads() -> int: ...
def simd_level() -> str: ...

# Assemblies
def read_assembly(job: Job, source: Source, min_length: int, tnf: bool, markers: bool) -> dict[str, Any]: ...
def split_fasta(
    job: Job,
    assembly: Assembly,
    groups: Labels,
    paths: Sequence[StrPath],
    style: tuple[int | None, bool, bool],
) -> None: ...

# Markers

# Depth tables

# Depth from alignments

# Depth from reads

# The paper's method

# The pooled method

# Simulation and evaluation

# Outputs
