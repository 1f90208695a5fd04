"""Benchmarks with a known answer, made from genomes."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from metabat_rs import _core, presets
from metabat_rs.arrays import Doubles, Labels
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.errors import OutputError, ParameterError
from metabat_rs.files.formats import SequenceFormat
from metabat_rs.files.naming import file_stem
from metabat_rs.files.sources import Source, StrPath, path_list
from metabat_rs.files.staging import Staging
from metabat_rs.jobs import Job

Genomes: TypeAlias = StrPath | Iterable[StrPath] | Mapping[str, StrPath | bytes]

_FORMATS: dict[str, SequenceFormat] = {".fa": "FASTA", ".gz": "FASTQ", ".bam": "BAM"}
_RECORD = "simulation.json"
_MAX_DEPTH = 1_000_000
_RANGES = {
    "samples": (1, 10_000),
    "depth": (0, _MAX_DEPTH),
    "genome_spread": (0, 3),
    "sample_spread": (0, 3),
    "noise": (0, 3),
    "min_length": (1, 10**9),
    "mean_length": (1, 10**9),
    "read_length": (20, 1000),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True, eq=False, repr=False)
class Community:
    """What `simulate` wrote."""

    folder: Path
    contigs: Path
    truth: Path
    """A table of contig, genome and length, without a header."""
    depth: Path
    bams: list[Path]
    fastqs: list[tuple[Path, Path]]
    genomes: list[str]
    abundances: Doubles
    """Each genome's depth in each sample."""
    labels: Labels
    """Each contig's index into `genomes`, in FASTA order."""
    coverage: Coverage
    """The content of `depth`."""

    def __repr__(self) -> str:
        genomes, samples = self.abundances.shape
        counts = f"{genomes:,} genomes, {len(self.labels):,} contigs, {samples:,} samples"
        return f"<Community {str(self.folder)!r}: {counts}>"


def simulate(
    genomes: Genomes,
    out: StrPath,
    *,
    samples: int = presets.SIMULATION.samples,
    depth: float = presets.SIMULATION.depth,
    genome_spread: float = presets.SIMULATION.genome_spread,
    sample_spread: float = presets.SIMULATION.sample_spread,
    abundances: ArrayLike | None = None,
    noise: float = presets.SIMULATION.noise,
    min_length: int = presets.SIMULATION.min_length,
    mean_length: int | None = None,
    reads: bool = False,
    bam: bool = False,
    read_length: int = presets.SIMULATION.read_length,
    seed: int = presets.SIMULATION.seed,
    threads: int | None = None,
) -> Community:
    """Cut genomes into contigs, give them depths, and write contigs.fa, truth.tsv and depth.tsv.

    `genomes` are FASTA files, or a mapping of names to files or to sequences as bytes. The
    sequences are kept in the folder `genomes`. `reads` adds FASTQ files, and `bam` the same reads
    aligned.

    `depth` is the median genome's depth summed over the samples. The spreads and `noise` are
    standard deviations of log depth: between genomes, between a genome's samples, and between its
    contigs. `abundances`, a depth for each genome and sample, replaces `samples`, `depth` and the
    spreads. `mean_length` defaults to three times `min_length`. The contigs and each genome's
    total depth do not change with `samples`.
    """
    given = _name_genomes(genomes)
    table = None if abundances is None else _checked_abundances(abundances, len(given))
    settings: dict[str, Any] = {
        "samples": samples if table is None else table.shape[1],
        "depth": depth,
        "genome_spread": genome_spread,
        "sample_spread": sample_spread,
        "noise": noise,
        "min_length": min_length,
        "mean_length": 3 * min_length if mean_length is None else mean_length,
        "read_length": read_length,
        "seed": seed,
    }
    _check_settings(settings, with_reads=reads or bam)
    if table is None:
        table = _core.draw_abundances((len(given), samples), depth, (genome_spread, sample_spread), seed)

    folder = Path(out)
    stems = [f"sample{number + 1}" for number in range(settings["samples"])]
    bams = [folder / f"{stem}.bam" for stem in stems if bam]
    fastqs = [(folder / f"{stem}_R1.fq.gz", folder / f"{stem}_R2.fq.gz") for stem in stems if reads]
    contigs, truth, depths = folder / "contigs.fa", folder / "truth.tsv", folder / "depth.tsv"
    kept = {name: folder / "genomes" / f"{name}.fa" for name in given if isinstance(given[name], bytes)}
    paths = [contigs, truth, depths, *bams, *(path for pair in fastqs for path in pair), *kept.values()]
    earlier = _earlier_files(folder, paths)

    with Staging(inputs=[path for path in given.values() if not isinstance(path, bytes)]) as staging:
        draft = {path: staging.file(path, holds=_FORMATS.get(path.suffix)) for path in paths}
        sources = [_source(name, genome) for name, genome in given.items()]
        for name, source in zip(given, sources, strict=True):
            if isinstance(source.content, bytes):
                draft[kept[name]].write_bytes(source.content)
        pairs = [(draft[first], draft[second]) for first, second in fastqs]
        files = (draft[contigs], draft[truth], [draft[path] for path in bams], pairs)
        with Job(threads) as job:
            fields = _core.simulate(job, (list(given), sources), table, settings, files)
        labels, variance = fields.pop("labels"), fields.pop("variance")
        columns = [Sample(f"{stem}.bam", str(depths)) for stem in stems]
        coverage = Coverage(
            samples=columns, known_variance=variance, missing=np.zeros(len(labels), bool), **fields
        )
        coverage.write(draft[depths], threads=threads)
        for path in earlier.difference(paths):
            staging.remove(path)
        record = {
            "version": _core.__version__,
            "settings": settings,
            "files": [path.relative_to(folder).as_posix() for path in paths],
            "abundances": dict(zip(given, table.tolist(), strict=True)),
        }
        staging.file(folder / _RECORD).write_text(json.dumps(record, default=float) + "\n")
    return Community(folder, contigs, truth, depths, bams, fastqs, list(given), table, labels, coverage)


def invent_genome(
    length: int, *, gc: float = 0.5, markers: bool = True, seed: int = presets.SIMULATION.seed
) -> bytes:
    """About `length` bases of random genes, with a GC content near `gc` and a codon usage of their own.

    `markers` puts among them one gene of each bacterial marker family, drawn from its profile.
    """
    _check_range("length", length, 1, 20_000_000)
    _check_range("gc", gc, 0.1, 0.9)
    _check_range("seed", seed, *_RANGES["seed"])
    with Job(1) as job:
        return _core.invent_genome(job, length, gc, markers, seed)


def _name_genomes(genomes: Genomes) -> dict[str, StrPath | bytes]:
    named: dict[str, StrPath | bytes] = {}
    if isinstance(genomes, Mapping):
        named.update(genomes)
    else:
        for path in path_list(genomes):
            name = file_stem(Source.of(path).name)
            if name in named:
                raise ParameterError(f"{named[name]!s} and {path} would both be the genome {name}")
            named[name] = path
    if not named:
        raise ParameterError("there is no genome to simulate from")
    for name in named:
        if not name.strip() or not name.isprintable() or "/" in name or name[0] in '"=+-@':
            raise ParameterError(f"{name!r} cannot name a genome in a table and a file; rename it")
    return named


def _source(name: str, genome: StrPath | bytes) -> Source:
    if isinstance(genome, bytes):
        return Source(name, b">%s\n%s\n" % (name.encode(), genome))
    return Source.of(genome)


def _checked_abundances(abundances: ArrayLike, genomes: int) -> Doubles:
    table = np.array(abundances, np.float64, order="C")
    if table.ndim != 2 or len(table) != genomes or not np.all((table >= 0) & (table <= _MAX_DEPTH)):
        raise ParameterError(f"abundances must have a row of depths from 0 to {_MAX_DEPTH:,} for each genome")
    return table


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ParameterError(f"{name.replace('_', ' ')} must be from {low:,} to {high:,}, not {value}")


def _check_settings(settings: dict[str, Any], with_reads: bool) -> None:
    for name, value in settings.items():
        _check_range(name, value, *_RANGES[name])
    if settings["mean_length"] < settings["min_length"]:
        raise ParameterError("the contigs' mean length cannot be under their minimum length")
    if with_reads and settings["min_length"] < 2 * settings["read_length"]:
        raise ParameterError("the contigs' minimum length must be at least twice the read length")


def _earlier_files(folder: Path, paths: list[Path]) -> set[Path]:
    """What an earlier simulation left. Our names are common ones, so any other file is refused."""
    try:
        listed = set(json.loads((folder / _RECORD).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        listed = set()
    present = [*folder.glob("*"), *folder.glob("genomes/*")]
    earlier = {path for path in present if path.relative_to(folder).as_posix() in listed}
    for path in paths if listed else [*paths, folder / _RECORD]:
        if path.exists() and path not in earlier:
            raise OutputError(f"will not replace {path}, which no simulation wrote; choose another folder")
    return earlier
