"""A small invented community, for trying the program without any data."""

from metabat_rs import presets
from metabat_rs.benchmark.simulation import Community, invent_genome, simulate
from metabat_rs.files.sources import StrPath

# Length, GC content, and depth in each of three samples.
_GENOMES = {
    "alpha": (600_000, 0.36, (9, 2, 3)),
    "beta": (550_000, 0.44, (2, 8, 2)),
    "gamma": (500_000, 0.50, (3, 3, 10)),
    "delta": (450_000, 0.56, (7, 7, 1)),
    "epsilon": (420_000, 0.64, (1, 5, 6)),
    "zeta": (400_000, 0.70, (5, 1, 4)),
}


def demo_community(
    out: StrPath, *, seed: int = presets.SIMULATION.seed, threads: int | None = None
) -> Community:
    """Write six small genomes, their contigs, and three samples of reads as FASTQ and BAM."""
    genomes = {
        name: invent_genome(length, gc=gc, seed=seed * len(_GENOMES) + number)
        for number, (name, (length, gc, _)) in enumerate(_GENOMES.items())
    }
    depths = [depth for _, _, depth in _GENOMES.values()]
    return simulate(
        genomes, out, abundances=depths, mean_length=10_000, reads=True, bam=True, seed=seed, threads=threads
    )
