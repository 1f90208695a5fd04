"""The kinds of job, and the files through which they talk. Paths are within the working folder."""

import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from metabat_rs.assembly import read_assembly
from metabat_rs.cohort.choice import write_probes, write_sketch
from metabat_rs.cohort.machine import wait_for
from metabat_rs.cohort.sheet import as_reads
from metabat_rs.coverage import Coverage, Sample
from metabat_rs.coverage.genomes import Profile, quantify, quantify_alignments
from metabat_rs.coverage.reading import read_coverage
from metabat_rs.coverage.reads import place_reads
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.errors import InputError
from metabat_rs.files.staging import staged_file
from metabat_rs.jobs import peak_memory_mb
from metabat_rs.links import Links
from metabat_rs.pipeline import bin_contigs

Task: TypeAlias = dict[str, Any]

log = logging.getLogger(__name__)


def task_file(name: str) -> Path:
    return Path("tasks", f"{name}.json")


def done_file(name: str) -> Path:
    """Holds the digest of the task that finished."""
    return Path("done", name)


def log_file(name: str) -> Path:
    return Path("logs", f"{name}.log")


def depth_file(assembly_key: str, sample_key: str) -> Path:
    return Path("depths", assembly_key, f"{sample_key}.npz")


def run_task(name: str, threads: int) -> None:
    wait_for([task_file(name)])
    task = json.loads(task_file(name).read_text())
    kinds: dict[str, Callable[[Task, int], None]] = {
        "sketch": _sketch,
        "depth": _depth,
        "bin": _bin,
        "quantify": _quantify,
    }
    kinds[name.partition(".")[0]](task, threads)
    log.info("used %.2f CPU seconds and %.0f MB", time.process_time(), peak_memory_mb())
    with staged_file(done_file(name)) as draft:
        draft.write_text(task["digest"])


def _sketch(task: Task, threads: int) -> None:
    """One sample, and its own assembly."""
    if "probes" in task:
        write_probes(task["contigs"], Path(task["probes"]), threads)
    if "sketch" in task:
        write_sketch(as_reads(task["sample"], task["lanes"]), Path(task["sketch"]), threads)


def _quantify(task: Task, threads: int) -> None:
    wait_for([Path(task["genomes"])])
    genomes = list(map(Path, json.loads(Path(task["genomes"]).read_text())))
    wait_for(genomes)
    sample, ani = task["sample"], task["ani"]
    if task["lanes"]:
        [found] = quantify(genomes, [as_reads(sample, task["lanes"])], ani, threads)
    else:
        found = quantify_alignments(genomes, sample, task["alignments"], task["contigs"], ani, threads)
    with staged_file(task["profile"]) as draft:
        np.savez(draft, **asdict(found))


def stored_profile(sample: str, path: Path) -> Profile:
    with np.load(path) as stored:
        arrays = stored["depth"], stored["covered"], stored["reads"]
        return Profile(sample, int(stored["all_reads"]), *arrays, bool(stored.get("lacks_unmapped")))


def _depth(task: Task, threads: int) -> None:
    """One sample on several assemblies."""
    rules = DepthRules(**task["rules"])
    if task["lanes"]:
        assemblies = [read_assembly(target["contigs"], threads=threads) for target in task["targets"]]
        reads = as_reads(task["sample"], task["lanes"])
        coverages = iter(place_reads(reads, assemblies, rules=rules, threads=threads))
    else:
        coverages = (
            read_coverage(
                target["alignments"],
                read_assembly(target["contigs"], threads=threads),
                rules=rules,
                threads=threads,
            )
            for target in task["targets"]
        )
    for target, coverage in zip(task["targets"], coverages, strict=True):
        with staged_file(depth_file(*target["keys"])) as draft:
            sample = json.dumps(asdict(coverage.samples[0]))
            links = coverage.links or Links.of([])
            np.savez(
                draft,
                mean=coverage.mean,
                variance=coverage.variance,
                missing=coverage.missing,
                sample=sample,
                link_ends=links.ends,
                link_kinds=links.kinds,
                link_support=links.support,
                warnings=json.dumps(coverage.warnings),
            )


def _bin(task: Task, threads: int) -> None:
    coverage = list(map(Path, task["tables"])) or _gather_depths(task, threads)
    binning = bin_contigs(task["contigs"], coverage, name=task["name"], threads=threads, **task["options"])
    binning.write(task["out"], **task["files"], threads=threads)


def stored_warnings(task: Task, work: Path = Path()) -> list[str]:
    """The warnings of those depths of a binning that have been computed, each with its sample's name."""
    warnings = []
    for name, *keys in (sample for sample in task["samples"] if sample[0] not in task["chosen"]):
        with suppress(FileNotFoundError), np.load(work / depth_file(*keys)) as stored:
            for text in json.loads(str(stored.get("warnings", "[]"))):
                warnings.append(text if text.startswith((f"{name}: ", f"{name} on ")) else f"{name}: {text}")
    return warnings


def _gather_depths(task: Task, threads: int) -> Coverage:
    wait_for(depth_file(*keys) for _, *keys in task["samples"])
    assembly = read_assembly(task["contigs"], threads=threads)
    mean, variance = np.empty((2, len(assembly), len(task["samples"])), np.float32)
    missing, samples = np.zeros(len(assembly), np.bool_), []
    links = Links.of(assembly.names)
    for column, (name, *keys) in enumerate(task["samples"]):
        with np.load(depth_file(*keys)) as stored:
            if len(stored["missing"]) != len(assembly):
                raise InputError(f"{task['contigs']}: the file has changed since its depths were computed")
            mean[:, column], variance[:, column] = stored["mean"][:, 0], stored["variance"][:, 0]
            missing |= stored["missing"]
            samples.append(Sample(**json.loads(str(stored["sample"])) | {"name": name}))
            if "link_ends" in stored:  # Depths that an earlier version stored have none.
                own = Links.of(
                    assembly.names, stored["link_ends"], stored["link_kinds"], stored["link_support"]
                )
                links = Links.gathered([links, own], assembly.names, threads)
    return Coverage(
        assembly.names,
        assembly.lengths,
        samples,
        mean,
        variance,
        missing,
        tuple(stored_warnings(task)),
        links,
    )
