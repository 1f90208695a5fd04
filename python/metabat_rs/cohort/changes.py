"""Says which bins differ from those of the cohort's earlier run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from metabat_rs.files.staging import staged_file

KINDS = ("new", "changed", "renamed", "gone")
_LABELS = "contig2bin.tsv"


class Change(NamedTuple):
    assembly: str
    change: str
    """One of `KINDS`."""
    bin: str
    earlier_bin: str
    contigs_gained: int
    contigs_lost: int


def remember(work: Path, folders: Mapping[str, Path]) -> None:
    """Keep the bins of assemblies that are about to be binned, until a run has compared them."""
    for assembly, folder in folders.items():
        if not (kept := _kept(work, assembly)).exists():
            with staged_file(kept) as draft:
                draft.write_bytes((folder / _LABELS).read_bytes() if (folder / _LABELS).exists() else b"")


def remembered(work: Path, assemblies: Iterable[str]) -> dict[str, Path]:
    return {name: path for name in assemblies if (path := _kept(work, name)).exists()}


def _kept(work: Path, assembly: str) -> Path:
    return work / "earlier" / f"{assembly}.tsv"


def compare(assembly: str, earlier_labels: Path, folder: Path) -> Iterator[Change]:
    """A bin goes on from the earlier one with which it shares most, if that is half of either's contigs."""
    before, now = _read(earlier_labels), _read(folder / _LABELS)
    bin_of = {contig: name for name, contigs in before.items() for contig in contigs}
    continued = set()
    for name, contigs in sorted(now.items()):
        votes = Counter(sorted(bin_of[contig] for contig in contigs if contig in bin_of))
        [(earlier, shared)] = votes.most_common(1) or [("", 0)]
        if not shared or 2 * shared < min(len(contigs), len(before[earlier])):
            yield Change(assembly, "new", name, "", len(contigs), 0)
            continue
        continued.add(earlier)
        gained, lost = len(contigs) - shared, len(before[earlier]) - shared
        if gained or lost or name != earlier:
            yield Change(assembly, "changed" if gained or lost else "renamed", name, earlier, gained, lost)
    for name in sorted(before.keys() - continued):
        yield Change(assembly, "gone", "", name, 0, len(before[name]))


def _read(path: Path) -> dict[str, list[bytes]]:
    bins = defaultdict(list)
    for line in path.read_bytes().splitlines():
        contig, _, name = line.partition(b"\t")
        bins[name.decode()].append(contig)
    return bins
