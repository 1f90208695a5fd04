"""The genomes that a cohort keeps when each assembly gets some of the samples, and what choosing costs.

Hosts carry strains of real genomes, cut short to keep the reads few. A host's assembly holds the
genomes that are deep enough in it, in contigs whose length grows with the depth.
"""

import logging
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

import harness
import metabat_rs
from catalogue import related_genomes
from metabat_rs import presets
from metabat_rs.cohort.choice import choose_samples, write_probes, write_sketch

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from strains import contigs_of, mutated, reads_of, write_fasta

GENOME_BASES = 400_000
ASSEMBLED_FROM = 3
"""The least depth."""


def make(genomes: list[bytes], samples: int, assemblies: int, folder: Path, threads: int) -> None:
    """Sketches and places each sample's reads, and keeps only the results."""
    random = np.random.default_rng(1)
    prevalence = 10 ** random.uniform(-1.5, -0.1, len(genomes))
    hosts = (random.random((samples, len(genomes))) < prevalence) * random.lognormal(
        1.7, 0.9, (samples, len(genomes))
    )

    def strain(host: int, genome: int) -> bytes:
        """It lacks a stretch of its own, and differs from any other host's at 1% of the bases."""
        own = np.random.default_rng([host, genome])
        lost = own.integers(GENOME_BASES - 20_000)
        return mutated(genomes[genome][:lost] + genomes[genome][lost + 20_000 : GENOME_BASES], 99.5, own)

    for host in range(assemblies):
        deep = np.flatnonzero(hosts[host] >= ASSEMBLED_FROM)
        parts = [contigs_of(strain(host, at), 100, random, min(15_000, 600 * hosts[host, at])) for at in deep]
        write_fasta(folder / f"{host}.fa", [contig for part in parts for contig in part])
        np.save(folder / f"{host}.truth.npy", np.repeat(deep, list(map(len, parts))))
        write_probes(folder / f"{host}.fa", folder / f"{host}.probes.npz", threads)
    contigs = [metabat_rs.read_assembly(folder / f"{host}.fa") for host in range(assemblies)]
    reads, depths, seconds, count = metabat_rs.Reads(folder / "reads.fa"), [], 0.0, 0
    for host, own in enumerate(hosts):
        with Path(reads.first).open("wb") as file:
            file.writelines(reads_of(strain(host, at), own[at], random) for at in np.flatnonzero(own))
        started = time.process_time()
        write_sketch(reads, folder / f"{host}.sketch.npz", threads)
        seconds += time.process_time() - started
        placed = metabat_rs.place_reads(reads, contigs, threads=threads)
        depths.append([np.stack([one.mean, one.variance]) for one in placed])
        count += placed[0].samples[0].reads
    for host in range(assemblies):
        np.save(folder / f"{host}.depths.npy", np.concatenate([sample[host] for sample in depths], axis=2))
    Path(reads.first).unlink()
    print(f"Sketching {count:,} reads took {seconds:.1f} CPU seconds\n")


def near_complete(folder: Path, host: int, samples: list[int], threads: int) -> int:
    """The genomes of which a bin holds 90% at a purity of 95%."""
    mean, variance = np.load(folder / f"{host}.depths.npy")[:, :, sorted(samples)]
    binning = metabat_rs.bin_contigs(folder / f"{host}.fa", (mean, variance), threads=threads)
    truth, lengths = np.load(folder / f"{host}.truth.npy"), binning.assembly.lengths
    shared = np.zeros((len(binning.bin_names) + 1, truth.max() + 1))
    np.add.at(shared, (binning.labels, truth), lengths)
    is_good = (shared >= 0.9 * shared.sum(axis=0)) & (shared >= 0.95 * shared.sum(axis=1, keepdims=True))
    return int(is_good[:-1].sum())


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--samples", type=int, default=100, help="default: %(default)s")
    parser.add_argument("--assemblies", type=int, default=20, help="that are binned (default: %(default)s)")
    args = parser.parse_args()
    metabat_rs.show_progress(False)
    logging.disable(logging.WARNING)
    genomes = list(related_genomes(args.data, args.work).values())
    folder = harness.cached(
        args.work / f"sample-choice-{args.samples}-{args.assemblies}",
        lambda out: make(genomes, args.samples, args.assemblies, out, args.threads),
    )
    hosts, everyone, random = range(args.assemblies), np.arange(args.samples), np.random.default_rng(1)
    probes = [folder / f"{host}.probes.npz" for host in hosts]
    sketches = [folder / f"{sample}.sketch.npz" for sample in everyone]
    started, most = time.process_time(), presets.COHORT_MAX_SAMPLES
    chosen = list(choose_samples(probes, sketches, [[host] for host in hosts], most, args.threads))
    print(f"Choosing took {time.process_time() - started:.2f} CPU seconds\n")
    found = Counter[str]()
    for host in hosts:
        others = random.permutation(everyone[everyone != host]).tolist()
        ways = {
            "its own": [],
            "5 at random": others[:4],
            "5 chosen": chosen[host][:4],
            f"{most} at random": others[: most - 1],
            f"{most} chosen": chosen[host],
            "all": others,
        }
        found.update(
            {way: near_complete(folder, host, [host, *more], args.threads) for way, more in ways.items()}
        )
    present = sum(len(set(np.load(folder / f"{host}.truth.npy"))) for host in hosts)
    harness.print_table([found], f"Near-complete genomes, of {present}, by the samples that an assembly gets")


if __name__ == "__main__":
    main()
