"""The presets and shared defaults. Imports nothing heavy, since the command line's help shows them."""

from typing import NamedTuple

METHODS = ("pooled", "medoid")
DEFAULT_METHOD = "pooled"
AS_GIVEN = "as-given"
"""The method in the settings of bins that were taken as they came."""
PRESETS = ("very-sensitive", "sensitive", "specific", "very-specific")
DEFAULT_PRESET = "sensitive"
MIN_CONTIG = {"pooled": 1000, "medoid": 2500}
MIN_BIN_SIZE = 200_000


class Cutoffs(NamedTuple):
    """What the pooled method must reach to bin a contig."""

    confidence: float
    """From this confidence on, a contig is kept."""
    impurity: float
    """Less sure contigs are added, the surest first, up to this expected share of foreign bases."""
    trust: float
    """The least trust in its cluster."""
    keeps_groups: bool = False
    """Whether relatives that could not be separated make one bin, unless it would pass for a genome."""


POOLED_CUTOFFS = {
    "very-sensitive": Cutoffs(0.7, 0.05, 0.7, keeps_groups=True),
    "sensitive": Cutoffs(0.8, 0.05, 0.85),
    "specific": Cutoffs(0.9, 0.02, 0.95),
    "very-specific": Cutoffs(0.97, 0.005, 0.98),
}
LEAST_CONFIDENCE = 0.5
"""No preset keeps a contig that is more likely wrong than right, except in a group of relatives."""


class SIMULATION:
    """The defaults of `simulate`."""

    samples = 10
    depth = 50.0
    genome_spread = 0.9
    sample_spread = 1.0
    noise = 0.1
    min_length = 2500
    read_length = 150
    seed = 1


# The medoid method
MEDOID_CUTOFFS = {
    "very-sensitive": {"p1": 0.90, "p2": 0.90, "p3": 0.80},
    "sensitive": {"p1": 0.92, "p2": 0.92, "p3": 0.85},
    "specific": {"p1": 0.95, "p2": 0.95, "p3": 0.90},
    "very-specific": {"p1": 0.96, "p2": 0.96, "p3": 0.95},
}
M = 100
ALPHA = 0.9
MIN_DEPTH = 1
MIN_TOTAL_DEPTH = 2
FIT_PAIRS = 200_000
FIT_SEED = 1


class Parameter(NamedTuple):
    default: float | None
    """None if the preset decides."""
    limits: tuple[float, float]
    summary: str


MEDOID_PARAMETERS = {
    "p1": Parameter(None, (0, 1), "the lowest similarity, 0 to 1, between a medoid and its neighbours"),
    "p2": Parameter(None, (0, 1), "the lowest similarity between these and their own neighbours"),
    "p3": Parameter(None, (0, 1), "the lowest similarity between a leftover contig and a binned one"),
    "m": Parameter(M, (1, 1e9), "the number of samples at which the weight of coverage would reach 1"),
    "alpha": Parameter(ALPHA, (0, 1), "the highest weight of coverage"),
    "min_depth": Parameter(
        MIN_DEPTH, (0, 1e9), "use a sample for two contigs if either has more coverage there"
    ),
    "min_total_depth": Parameter(
        MIN_TOTAL_DEPTH, (0, 1e9), "the lowest coverage of a contig, summed over the samples"
    ),
}

# Depth from alignments. Identities are in per cent.
MIN_IDENTITY = 97.0
LONG_READ_BASES = 350
"""Longer than any unmerged Illumina read."""
LONG_READ_FLOOR = 85.0
"""The identity asked of a long read that has no base qualities, where its sample gives no floor."""
FEWEST_LONG_READS = 10
"""Fewer do not show which identity is usual in a sample."""
EDGE_TRIM = 75

# Catalogues. Identities and fractions are in per cent.
CATALOGUE_ANI = 95.0
LOWEST_ANI = 90
"""Below this, too few seeds match for a fair estimate."""
CATALOGUE_MIN_ALIGNED = 30.0
LOWEST_ALIGNED = 10
HIGHEST_READ_IDENTITY = 99.0
"""A higher ANI asks no more of a read, which needs room for a sequencing error."""
CONTAMINATION_WEIGHT = 5.0
N50_WEIGHT = 0.5
CIRCLE_BONUS = 5.0

# Cohorts
COHORT_MAX_SAMPLES = 20
COHORT_MEMORY_GB = 8.0
COHORT_JOB_THREADS = 4
COHORT_JOBS = 100
COHORT_FILE_DELAY_SECONDS = 90
"""NFS caches what it knows of a folder for up to 60 seconds."""
