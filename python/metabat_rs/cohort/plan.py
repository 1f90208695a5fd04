"""Works out which depths and binnings a cohort still lacks, and writes a task for each.

A depth is filed under its assembly's and its sample's keys, which stand for the files' paths, sizes
and times and for the rules. So it stays valid however the sheet changes around it.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from metabat_rs import _core
from metabat_rs.cohort.sheet import Group, Member, Target
from metabat_rs.cohort.tasks import Task, depth_file, done_file, log_file, task_file
from metabat_rs.coverage.reads import BYTES_PER_BASE, batches_within
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.files.naming import safe_name
from metabat_rs.results.folder import RECORD

log = logging.getLogger(__name__)

MARKERS_VARIABLE = "METABAT_RS_MARKERS"
OVERHEAD_MB = 500
"""The interpreter, and the Snakemake processes that start it on a node."""
_BASES_PER_CONTIG = 500
_BINNING_BYTES_PER_BASE = 2
_BINNING_BYTES_PER_DEPTH = 48
_ALIGNMENT_BYTES_PER_BASE = 5
_LEAST_MINUTES = 30


@dataclass(frozen=True)
class Settings:
    rules: DepthRules
    options: dict[str, Any]
    """For `bin_contigs`."""
    memory_gb: float
    threads: int
    """For each job."""


@dataclass
class Plan:
    out: Path
    settings: Settings
    pending: dict[str, Task] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    """What each assembly's finished binning must have been made from."""

    @property
    def work(self) -> Path:
        return self.out / "work"

    def results(self, assembly: str) -> Path:
        return self.out / "assemblies" / assembly

    def is_binned(self, assembly: str) -> bool:
        done = self.work / done_file(f"bin.{assembly}")
        finished = done.is_file() and done.read_text() == self.digests[assembly]
        return finished and (self.results(assembly) / RECORD).is_file()

    def add(self, group: Group) -> None:
        rules = asdict(self.settings.rules)
        assembly_keys = {target.name: _digest(_stamp(target.contigs)) for target in group.targets}
        read_keys = {member.name: _digest(rules, *map(_stamp, member.reads)) for member in group.members}

        def keys(target: Target, member: Member) -> list[str]:
            if member.reads:
                return [assembly_keys[target.name], read_keys[member.name]]
            return [assembly_keys[target.name], _digest(rules, _stamp(member.alignments[target.contigs]))]

        model = [_stamp(path)] if (path := marker_model()) else []
        binnings, stored = {}, {}
        for target in group.targets:
            samples = [[member.name, *keys(target, member)] for member in group.members]
            self.digests[target.name] = _digest(samples, self.settings.options, *model)
            if not self.is_binned(target.name):
                binnings[target.name] = self.pending[f"bin.{target.name}"] = self._bin_task(target, samples)
                stored[target.name] = _listing(self.work / depth_file(assembly_keys[target.name], "").parent)
        for member in group.members:
            lacking = [
                target
                for target in group.targets
                if target.name in binnings
                and depth_file(*keys(target, member)).name not in stored[target.name]
            ]
            for batch in self._batches(member, lacking):
                task = self._depth_task(member, batch, [keys(target, member) for target in batch])
                name = f"depth.{safe_name(member.name)[:80]}.{task['digest'][:12]}"
                self.pending[name] = task
                for target in batch:
                    binnings[target.name]["needs"].append(name)

    def write(self) -> None:
        """Snakemake runs a task whose mark is missing."""
        tasks, binnings = dict(self.pending), [name for name in self.pending if name.startswith("bin.")]
        for name in binnings:
            # Binnings that need the same depths wait together, or the graph would grow as their product.
            if needs := tasks[name]["needs"]:
                gate = f"wait.{_digest(needs)}"
                tasks[gate], tasks[name] = {"needs": needs}, tasks[name] | {"needs": [gate]}
        (self.work / task_file("").parent).mkdir(exist_ok=True)
        for name, task in tasks.items():
            for stale in done_file(name), log_file(name):
                (self.work / stale).unlink(missing_ok=True)
            (self.work / task_file(name)).write_text(json.dumps(task))
        (self.work / "targets.json").write_text(json.dumps(binnings))

    def _batches(self, member: Member, targets: list[Target]) -> Iterator[list[Target]]:
        if member.reads:
            room = max(self.settings.memory_gb - OVERHEAD_MB / 1e3, 1e-9)
            for batch in batches_within([target.bases for target in targets], room):
                yield [targets[at] for at in batch]
        elif targets:
            yield targets

    def _depth_task(self, member: Member, targets: list[Target], keys: list[list[str]]) -> Task:
        bases, alignments = [t.bases for t in targets], [member.alignments.get(t.contigs) for t in targets]
        memory = BYTES_PER_BASE * sum(bases) if member.reads else _ALIGNMENT_BYTES_PER_BASE * max(bases)
        size = sum(path.stat().st_size for path in (*member.reads, *filter(None, alignments)))
        # Ten times what one core should take: a job that is stopped early costs more than a long request.
        gigabytes = (size * (3 + len(targets) * bool(member.reads)) + sum(bases)) / 1e9
        return {
            **self._job(_digest(member.name, keys), memory, 2 * gigabytes),
            "sample": member.name,
            "reads": list(map(str, member.reads)),
            "rules": asdict(self.settings.rules),
            "targets": [
                {"contigs": str(target.contigs), "alignments": file and str(file), "keys": pair}
                for target, file, pair in zip(targets, alignments, keys, strict=True)
            ],
        }

    def _bin_task(self, target: Target, samples: list[list[str]]) -> Task:
        depths = len(samples) * target.bases / _BASES_PER_CONTIG
        memory = _BINNING_BYTES_PER_BASE * target.bases + _BINNING_BYTES_PER_DEPTH * depths
        return {
            **self._job(self.digests[target.name], memory, memory / 1e8),
            "name": target.name,
            "contigs": str(target.contigs),
            "samples": samples,
            "options": self.settings.options,
            "out": str(self.results(target.name)),
        }

    def _job(self, digest: str, memory: float, minutes: float) -> Task:
        return {
            "digest": digest,
            "needs": [],
            "threads": self.settings.threads,
            "mem_mb": OVERHEAD_MB + int(memory / 1e6),
            "minutes": _LEAST_MINUTES + int(minutes),
        }


def marker_model() -> Path | None:
    """The file that takes the place of the built-in model, by a path that holds in any folder."""
    return Path(path).absolute() if (path := os.environ.get(MARKERS_VARIABLE)) else None


def _stamp(path: Path) -> list[object]:
    status = path.stat()
    return [str(path), status.st_size, status.st_mtime_ns]


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_core.__version__, *parts]).encode()).hexdigest()[:24]


def _listing(folder: Path) -> set[str]:
    with suppress(FileNotFoundError):
        return set(os.listdir(folder))  # noqa: PTH208
    return set()
