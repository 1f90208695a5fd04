"""Works out what a cohort still lacks, and writes a task for each.

A depth is filed under its assembly's and its sample's keys, which stand for the files' paths, sizes
and times and for the rules. So it stays valid however the sheet changes around it.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from metabat_rs import _core, presets
from metabat_rs.catalogue.clusters import Clusters
from metabat_rs.cohort.choice import choose_samples
from metabat_rs.cohort.sheet import Group, Member, Target
from metabat_rs.cohort.tasks import Task, depth_file, done_file, log_file, task_file
from metabat_rs.coverage.reads import BYTES_PER_BASE, batches_within
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.files.naming import safe_name
from metabat_rs.files.staging import staged_file
from metabat_rs.results.folder import ASSEMBLIES, RECORD

log = logging.getLogger(__name__)

MARKERS_VARIABLE = "METABAT_RS_MARKERS"
OVERHEAD_MB = 500
"""The interpreter, and the Snakemake processes that start it on a node."""
_BASES_PER_CONTIG = 500
_BINNING_BYTES_PER_BASE = 2
_BINNING_BYTES_PER_DEPTH = 48
_ALIGNMENT_BYTES_PER_BASE = 5
_SKETCH_BYTES_PER_FILE_BYTE = 0.1
_LEAST_MINUTES = 30


@dataclass(frozen=True)
class Settings:
    rules: DepthRules
    options: dict[str, Any]
    """For `bin_contigs`."""
    memory_gb: float
    threads: int
    """For each job."""
    files: dict[str, bool] = field(default_factory=dict)
    """The keywords of `Binning.write` that differ from its defaults."""
    max_samples: int = presets.COHORT_MAX_SAMPLES


@dataclass
class Plan:
    out: Path
    settings: Settings
    pending: dict[str, Task] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    """What each assembly's finished binning must have been made from."""
    samples: dict[str, int] = field(default_factory=dict)
    """How many each assembly is binned with."""
    chosen: dict[str, set[str]] = field(default_factory=dict)
    """The samples that were chosen for an assembly. It is no fault if few of their reads lie on it."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why, for each job that failed."""
    _written: set[str] = field(default_factory=set)

    @property
    def work(self) -> Path:
        return self.out / "work"

    def results(self, assembly: str) -> Path:
        return self.out / ASSEMBLIES / assembly

    @property
    def unsent(self) -> dict[str, Task]:
        """The tasks that Snakemake has not been given yet."""
        return {name: task for name, task in self.pending.items() if name not in self._written}

    def is_binned(self, assembly: str) -> bool:
        return self._is_made_from(assembly, self.digests[assembly])

    def _is_made_from(self, assembly: str, made_from: str) -> bool:
        done = self.work / done_file(f"bin.{assembly}")
        finished = done.is_file() and done.read_text() == made_from
        return finished and (self.results(assembly) / RECORD).is_file()

    def add_sketches(self, group: Group) -> None:
        """Those that `add` needs to choose among the group's samples."""
        choosing = self._choosing(group)
        probes = {target.contigs: (target, _probes_file(target)) for target in choosing}
        for member in group.members if choosing else ():
            target, probes_file = probes.pop(member.assembly or Path(), (None, Path()))
            task: Task = {}
            if target and not (self.work / probes_file).exists():
                task |= {"contigs": str(target.contigs), "probes": str(probes_file)}
            if member.lanes and not (self.work / _sketch_file(member)).exists():
                task["sketch"] = str(_sketch_file(member))
            if task:
                memory = _SKETCH_BYTES_PER_FILE_BYTE * _size(member) + (target.bases if target else 0)
                self._add_for(member, "sketch", task | self._job(digest(task), memory, 6e-9 * _size(member)))

    def _choosing(self, group: Group) -> list[Target]:
        """The assemblies that cannot have every sample. One that was binned with them all keeps its bins."""
        if not 0 < self.settings.max_samples < sum(bool(member.lanes) for member in group.members):
            return []
        keys, targets = _Keys(group, self.settings.rules), [t for t in group.targets if not t.has_table]
        return [
            t
            for t in targets
            if not self._is_made_from(t.name, self._digest(t, keys.samples(t, group.members)))
        ]

    def _chosen(self, group: Group, threads: int | None) -> dict[str, set[str]]:
        """The samples for each assembly, beside its own. One whose sketch failed is never chosen."""
        choosing = self._choosing(group)
        members = [
            m for m in group.members if choosing and m.lanes and (self.work / _sketch_file(m)).exists()
        ]
        targets = [target for target in choosing if members and (self.work / _probes_file(target)).exists()]
        sketches = [self.work / _sketch_file(member) for member in members]
        probes = [self.work / _probes_file(target) for target in targets]
        own = [[at for at, m in enumerate(members) if m.assembly == target.contigs] for target in targets]
        chosen = {target.name: set[str]() for target in choosing}
        if targets:
            made_from = digest([path.name for path in (*probes, *sketches)], own, self.settings.max_samples)
            if not (kept := self.work / "choices" / f"{made_from}.json").exists():
                log.info("choosing among %d samples for %d assemblies", len(members), len(targets))
                with staged_file(kept) as draft:
                    found = choose_samples(probes, sketches, own, self.settings.max_samples, threads)
                    draft.write_text(json.dumps(list(found)))
            for target, places in zip(targets, json.loads(kept.read_text()), strict=True):
                chosen[target.name] = {members[at].name for at in places}
        return chosen

    def _digest(self, target: Target, samples: list[list[str]]) -> str:
        files = {column: list(map(stamp, paths)) for column, paths in target.files.items()}
        return digest(samples, self.settings.options | self.settings.files | files, *model_stamps())

    def add(self, group: Group, threads: int | None = None) -> None:
        keys, chosen = _Keys(group, self.settings.rules), self._chosen(group, threads)
        self.chosen |= chosen
        lacking: dict[str, list[Target]] = {member.name: [] for member in group.members}
        for target in group.targets:
            members = [
                member
                for member in group.members
                if target.name not in chosen
                or member.name in chosen[target.name]
                or member.assembly == target.contigs
                or member.alignments
            ]
            samples = keys.samples(target, members)
            self.digests[target.name], self.samples[target.name] = self._digest(target, samples), len(samples)
            if not self.is_binned(target.name):
                self.pending[f"bin.{target.name}"] = self._bin_task(target, samples)
                stored = _listing(self.work / depth_file(keys.assemblies[target.name], "").parent)
                for name, *pair in samples:
                    if depth_file(*pair).name not in stored:
                        lacking[name].append(target)
        for member in group.members:
            for batch in self._batches(member, lacking[member.name]):
                task = self._depth_task(member, batch, [keys.of(target, member) for target in batch])
                name = self._add_for(member, "depth", task)
                for target in batch:
                    self.pending[f"bin.{target.name}"]["needs"].append(name)

    def add_profiles(self, clusters: Clusters, members: Sequence[Member]) -> dict[str, Path]:
        """Returns where each sample's abundances of the genomes are, or will be."""
        paths = [one.path for one in clusters.genomes]
        folder = Path("profiles", digest(clusters.rules.ani, *map(stamp, paths)))
        with staged_file(self.work / folder / "genomes.json") as draft:
            draft.write_text(json.dumps(list(map(str, paths))))
        profiles = {m.name: folder / f"{digest(*map(stamp, m.read_files))}.npz" for m in members}
        for member in members:
            if not (self.work / profiles[member.name]).exists():
                task = self._quantify_task(member, clusters, folder / "genomes.json", profiles[member.name])
                self._add_for(member, "quantify", task)
        return {name: self.work / profile for name, profile in profiles.items()}

    def _quantify_task(self, member: Member, clusters: Clusters, genomes: Path, profile: Path) -> Task:
        task: Task = {"genomes": str(genomes), "ani": clusters.rules.ani, "profile": str(profile)}
        memory = BYTES_PER_BASE * clusters.bases
        if member.aligned_reads:
            memory += _ALIGNMENT_BYTES_PER_BASE * member.aligned_reads[0].stat().st_size
            task["contigs"], task["alignments"] = map(str, member.aligned_reads)
        minutes = (8 * sum(path.stat().st_size for path in member.read_files) + 4 * clusters.bases) / 1e9
        return task | self._job(digest(task), memory, minutes)

    def _add_for(self, member: Member, kind: str, task: Task) -> str:
        name = f"{kind}.{safe_name(member.name)[:80]}.{task['digest'][:12]}"
        self.pending[name] = task | {
            "sample": member.name,
            "lanes": [list(map(str, lane)) for lane in member.lanes],
        }
        return name

    def write(self) -> None:
        """Hand over the unsent tasks. Snakemake runs one whose mark is missing."""
        tasks = self.unsent
        self._written |= tasks.keys()
        goals = [name for name in tasks if not name.startswith("depth.")]
        for name in goals:
            # Binnings that need the same depths wait together, or the graph would grow as their product.
            if needs := tasks[name]["needs"]:
                gate = f"wait.{digest(needs)}"
                tasks[gate], tasks[name] = {"needs": needs}, tasks[name] | {"needs": [gate]}
        (self.work / task_file("").parent).mkdir(exist_ok=True)
        for name, task in tasks.items():
            for stale in done_file(name), log_file(name):
                (self.work / stale).unlink(missing_ok=True)
            (self.work / task_file(name)).write_text(json.dumps(task))
        (self.work / "targets.json").write_text(json.dumps(goals))

    def _batches(self, member: Member, targets: list[Target]) -> Iterator[list[Target]]:
        if member.lanes:
            room = max(self.settings.memory_gb - OVERHEAD_MB / 1e3, 1e-9)
            for batch in batches_within([target.bases for target in targets], room):
                yield [targets[at] for at in batch]
        elif targets:
            yield targets

    def _depth_task(self, member: Member, targets: list[Target], keys: list[list[str]]) -> Task:
        bases, alignments = [t.bases for t in targets], [member.alignments.get(t.contigs) for t in targets]
        memory = BYTES_PER_BASE * sum(bases) if member.lanes else _ALIGNMENT_BYTES_PER_BASE * max(bases)
        size = _size(member) + sum(path.stat().st_size for path in filter(None, alignments))
        # Ten times what one core should take: a job that is stopped early costs more than a long request.
        gigabytes = (size * (3 + len(targets) * bool(member.lanes)) + sum(bases)) / 1e9
        return {
            **self._job(digest(member.name, keys), memory, 2 * gigabytes),
            "rules": asdict(self.settings.rules),
            "targets": [
                {"contigs": str(target.contigs), "alignments": file and str(file), "keys": pair}
                for target, file, pair in zip(targets, alignments, keys, strict=True)
            ],
        }

    def _bin_task(self, target: Target, samples: list[list[str]]) -> Task:
        tables = target.files.get("depth_table", [])
        # A depth and its variance take at least four bytes of a table.
        depths = (
            len(samples) * target.bases / _BASES_PER_CONTIG + sum(path.stat().st_size for path in tables) / 4
        )
        inputs = {name: str(paths[0]) for name, paths in target.files.items() if name != "depth_table"}
        memory = _BINNING_BYTES_PER_BASE * target.bases + _BINNING_BYTES_PER_DEPTH * depths
        return {
            **self._job(self.digests[target.name], memory, memory / 1e8),
            "name": target.name,
            "contigs": str(target.contigs),
            "samples": samples,
            "chosen": sorted(self.chosen.get(target.name, ())),
            "tables": list(map(str, tables)),
            "options": self.settings.options | inputs,
            "files": self.settings.files,
            "out": str(self.results(target.name)),
        }

    def _job(self, made_from: str, memory: float, minutes: float) -> Task:
        return {
            "digest": made_from,
            "needs": [],
            "threads": self.settings.threads,
            "mem_mb": OVERHEAD_MB + int(memory / 1e6),
            "minutes": _LEAST_MINUTES + int(minutes),
        }


class _Keys:
    """What the depths of a group are filed under."""

    def __init__(self, group: Group, rules: DepthRules) -> None:
        self._rules = asdict(rules)
        self.assemblies = {target.name: digest(stamp(target.contigs)) for target in group.targets}
        self._reads = {member.name: digest(self._rules, *_stamps(member)) for member in group.members}

    def of(self, target: Target, member: Member) -> list[str]:
        if member.lanes:
            return [self.assemblies[target.name], self._reads[member.name]]
        return [self.assemblies[target.name], digest(self._rules, stamp(member.alignments[target.contigs]))]

    def samples(self, target: Target, members: Sequence[Member]) -> list[list[str]]:
        """The name and the keys of each member that has depths to give."""
        giving = (
            member for member in members if (member.lanes or member.alignments) and not target.has_table
        )
        return [[member.name, *self.of(target, member)] for member in giving]


def _stamps(member: Member) -> list[object]:
    stamps = [list(map(stamp, lane)) for lane in member.lanes]
    return list(stamps[0] if len(stamps) == 1 else stamps)


def _size(member: Member) -> int:
    return sum(path.stat().st_size for lane in member.lanes for path in lane)


def _sketch_file(member: Member) -> Path:
    return Path("sketches", f"{digest(*_stamps(member))}.npz")


def _probes_file(target: Target) -> Path:
    return Path("probes", f"{digest(stamp(target.contigs))}.npz")


def model_stamps() -> list[object]:
    return [stamp(path)] if (path := marker_model()) else []


def marker_model() -> Path | None:
    """The file that takes the place of the built-in model, by a path that holds in any folder."""
    return Path(path).absolute() if (path := os.environ.get(MARKERS_VARIABLE)) else None


def stamp(path: Path) -> list[object]:
    status = path.stat()
    return [str(path), status.st_size, status.st_mtime_ns]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_core.__version__, *parts]).encode()).hexdigest()[:24]


def _listing(folder: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return set(os.listdir(folder))  # noqa: PTH208
    return set()
