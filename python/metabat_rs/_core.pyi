from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metabat_rs.arrays import Counts, Doubles, Flags, Floats, Labels
from metabat_rs.assembly import Assembly
from metabat_rs.coverage.genomes import ContigLengths
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.files.fasta import ScannedFasta
from metabat_rs.files.sources import Source, StrPath
from metabat_rs.jobs import Job
from metabat_rs.links import Links
from metabat_rs.methods.medoid.distances import Features
from metabat_rs.results.groupings import Prepared

__version__: str

# The machine
def available_threads() -> int: ...
def simd_level() -> str: ...
def load_numpy() -> None: ...
def note_scratch(path: StrPath) -> None: ...

# Assemblies
def read_assembly(
    job: Job, source: Source, min_length: int, features: tuple[bool, bool, bool, bool]
) -> dict[str, Any]: ...
def nearest_clusters(
    job: Job, features: NDArray[Any], lengths: Counts, clusters: Labels, queries: Counts
) -> Labels: ...
def read_circles(job: Job, source: Source) -> list[tuple[str, bool]]: ...
def split_fasta(
    job: Job,
    assembly: ScannedFasta,
    groups: Labels,
    paths: Sequence[StrPath],
    style: tuple[int | None, bool, bool, str],
) -> None: ...

# Links
def add_up_links(job: Job, raw: Links) -> dict[str, Any]: ...
def follow_links(job: Job, raw: Links, binned: Flags) -> dict[str, Any]: ...
def read_graph(job: Job, source: Source, names: list[str], lengths: Counts) -> dict[str, Any]: ...
def write_segments(job: Job, graph: Source, fasta: StrPath) -> None: ...
def digest_table(job: Job, table: Source) -> str: ...
def read_links(job: Job, source: Source) -> tuple[str, str, dict[str, Any]]: ...

# Markers
def marker_families() -> list[tuple[str, list[float], list[float]]]: ...
def marker_model_file() -> tuple[StrPath, bytes] | None: ...
def marker_proteins() -> list[str]: ...
def marker_quality(
    hits: Any, labels: Any, sizes: Any, frequencies: str | None = None
) -> list[tuple[float, float, str]]: ...
def duplicated_shares(
    job: Job, seeds: NDArray[np.uint32], ends: Counts, labels: Counts, bins: int
) -> list[float]: ...
def marker_candidates(
    model: bytes, contigs: Sequence[bytes]
) -> tuple[Any, list[tuple[int, float, int, str]]]: ...

# Depth tables
MAX_DEPTH: float
MAX_VARIANCE: float
MAX_SAMPLES: int

def read_depth_tables(
    job: Job, sources: Sequence[Source], known: str, choices: Sequence[str]
) -> list[dict[str, Any]]: ...
def locate_names(job: Job, wanted: str, listed: str) -> Labels: ...
def join_columns(
    job: Job, blocks: list[tuple[Floats | None, int, Labels | None]], joined: Floats
) -> None: ...
def write_depth_table(
    job: Job,
    path: StrPath,
    header: str,
    columns: tuple[list[str], Counts | None, Floats, Floats | None, Flags],
) -> None: ...

# Depth from alignments
def read_alignments(
    job: Job,
    inputs: Sequence[tuple[str, object, list[str], list[str]]],
    assembly: Assembly | None,
    rules: DepthRules,
    scratch: StrPath,
    at_once: int,
) -> dict[str, Any]: ...
def read_alignment_header(
    job: Job, file: tuple[str, object, list[str], list[str]]
) -> tuple[str, list[int]]: ...

# Depth from reads
def first_reads(job: Job, source: Source, count: int) -> list[tuple[bytes, bytes]]: ...
def read_head(source: Source) -> tuple[bytes, bool]: ...
def read_rows(job: Job, source: Source, limit: int) -> list[tuple[int, list[str]]]: ...
def place_reads(
    job: Job,
    assemblies: Sequence[Assembly],
    samples: Sequence[Sequence[tuple[Source, Source | None]]],
    rules: DepthRules,
) -> list[dict[str, Any]]: ...
def quantify(
    job: Job,
    genomes: Sequence[ContigLengths],
    samples: Sequence[Sequence[tuple[Source, Source | None]]],
    rules: DepthRules,
) -> list[tuple[int, Doubles]]: ...

# Sketches
def dereplicate(
    job: Job, genomes: Sequence[Source], eligible: int, ani: float, aligned: float
) -> list[tuple[int, float, float, float] | None]: ...
def sketch_reads(
    job: Job, lanes: Sequence[tuple[Source, Source | None]]
) -> tuple[NDArray[np.uint32], NDArray[np.uint16]]: ...
def probe_contigs(job: Job, source: Source) -> tuple[NDArray[np.uint32], Counts]: ...
def probe_depths(
    job: Job, probes: NDArray[np.uint32], ends: Counts, keys: NDArray[np.uint32], counts: NDArray[np.uint16]
) -> Floats: ...
def choose_samples(job: Job, depths: Floats, given: Sequence[int], wanted: int) -> list[int]: ...

# The paper's method
def pair_distances(
    job: Job, features: Features, kind: str, first: NDArray[np.uint32], second: NDArray[np.uint32]
) -> Floats: ...
def cluster_medoids(
    job: Job, features: Features, usable: Flags, settings: dict[str, Any]
) -> tuple[Labels, Floats]: ...
def read_mutual_mates(job: Job, source: Source) -> tuple[NDArray[np.uint32], int]: ...
def recruit_mates(labels: Labels, pairs: NDArray[np.uint32]) -> Labels: ...
def fragment_histograms(
    job: Job, genomes: Sequence[Source], lengths: Sequence[int], pairs: int, seed: int
) -> tuple[NDArray[np.uint32], float]: ...

# The pooled method
def cluster_pooled(
    job: Job, assembly: Assembly, depths: Floats, contigs: Counts, options: dict[str, Any]
) -> dict[str, Any]: ...

# Simulation and evaluation
def simulate(
    job: Job,
    genomes: tuple[Sequence[str], Sequence[Source]],
    abundances: Doubles,
    design: dict[str, Any],
    files: tuple[StrPath, StrPath, Sequence[StrPath], Sequence[tuple[StrPath, StrPath]]],
) -> dict[str, Any]: ...
def draw_abundances(
    shape: tuple[int, int], depth: float, spreads: tuple[float, float], seed: int
) -> Doubles: ...
def read_grouping(job: Job, grouping: Prepared) -> tuple[list[str], str, Labels, Counts]: ...
def compare_groupings(
    job: Job, truth: Prepared, binnings: Sequence[Prepared], assembly: Prepared | None
) -> tuple[list[str], list[int], list[tuple[list[str], Counts, int]]]: ...
def invent_genome(job: Job, length: int, gc: float, markers: bool, seed: int) -> bytes: ...

# Outputs
def write_columns(
    job: Job,
    path: StrPath,
    head: str | list[str],
    columns: Sequence[Counts | tuple[Doubles, int] | list[str]],
) -> None: ...
def depth_totals(
    job: Job, depths: Floats, lengths: Counts, labels: Labels, bins: int
) -> tuple[Doubles, Doubles]: ...
def composition_plane(job: Job, tnf: Floats, rows: Counts) -> Floats: ...
