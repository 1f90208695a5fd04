"""A cohort from its sheet to its tables."""

import logging
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from metabat_rs import presets
from metabat_rs.binning.summary import plural
from metabat_rs.catalogue.rules import CatalogueRules
from metabat_rs.cohort import changes
from metabat_rs.cohort.machine import memory_mb, wait_for
from metabat_rs.cohort.plan import MARKERS_VARIABLE, Plan, Settings, marker_model
from metabat_rs.cohort.sheet import Group, Target, read_sheet
from metabat_rs.cohort.study import FOLDER, Study
from metabat_rs.cohort.tasks import done_file, log_file, stored_warnings
from metabat_rs.coverage import Sample
from metabat_rs.coverage.read_fates import kept_few_reads
from metabat_rs.coverage.reads import require_placeable
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.errors import MetabatError, OutputError, ParameterError
from metabat_rs.files.rows import read_records
from metabat_rs.files.sources import StrPath
from metabat_rs.files.staging import Staging, locked
from metabat_rs.files.table import write_tsv
from metabat_rs.jobs import Job, thread_count
from metabat_rs.pipeline import bin_contigs
from metabat_rs.results.folder import ASSEMBLIES, RECORD, read_record
from metabat_rs.warning_log import carry, collecting

log = logging.getLogger(__name__)

_SNAKEFILE = Path(__file__).absolute().with_name("Snakefile")
_OURS = ("work", ASSEMBLIES, "bins.tsv", f"{ASSEMBLIES}.tsv", "changes.tsv")
_LOG = "snakemake.log"
_POLL_SECONDS = 1.0
_MARK = Path("work", ".metabat-rs-cohort")
_WARNINGS_IN_A_CELL = 20
_USUAL_CATALOGUE = CatalogueRules()


@dataclass(frozen=True)
class CohortResult:
    folders: dict[str, Path]
    """The results of each assembly that is binned, by its name."""
    unfinished: list[str]
    """The assemblies that are not; running again retries them."""
    failures: dict[str, str]
    """Why, for each job that failed."""
    bins: int
    warnings: tuple[str, ...] = ()
    """Those of the sheet, and of every assembly's jobs, in this run or an earlier one."""
    changes: dict[str, int] = field(default_factory=dict)
    """How many bins are new, changed, renamed or gone, if this run added to an earlier one."""
    catalogue: str | None = None
    """A line on the catalogue, if there is one."""


def bin_cohort(
    sheet: StrPath,
    out: StrPath,
    *,
    memory_gb: float = presets.COHORT_MEMORY_GB,
    threads: int | None = None,
    job_threads: int = presets.COHORT_JOB_THREADS,
    executor: str | None = None,
    profile: StrPath | None = None,
    jobs: int | None = None,
    snakemake: Sequence[str] = (),
    rules: DepthRules | None = None,
    method: str = presets.DEFAULT_METHOD,
    preset: str = presets.DEFAULT_PRESET,
    min_contig: int | None = None,
    min_bin_size: int = presets.MIN_BIN_SIZE,
    max_samples: int = presets.COHORT_MAX_SAMPLES,
    gzip: bool = False,
    labels_only: bool = False,
    unbinned: bool = False,
    descriptions: bool = False,
    report: bool = True,
    catalogue: CatalogueRules | None = _USUAL_CATALOGUE,
) -> CohortResult:
    """Bin each assembly of a sample sheet and make one catalogue, doing only what `out` lacks.

    Each assembly gets the depths of up to `max_samples` samples of its group, or of all if that is 0.
    `memory_gb` bounds each job that places reads. Jobs run on `threads` local cores unless Snakemake
    is given an `executor` or a `profile`; `snakemake` holds further arguments for it. A `catalogue`
    of None stops after binning. The rest are as for `bin_contigs` and `Binning.write`.
    """
    if find_spec("snakemake") is None:
        raise MetabatError("cohorts run on Snakemake, which is not installed: pip install 'snakemake>=9'")
    if not (memory_gb > 0 and job_threads > 0 and (jobs is None or jobs > 0)):
        raise ParameterError("the memory budget, the threads of a job and the number of jobs must be above 0")
    if max_samples < 0:
        raise ParameterError(f"the most samples for an assembly is a count, or 0 for all; not {max_samples}")
    if catalogue:
        catalogue.check_files()
    flags = {"gzip": gzip, "labels_only": labels_only, "unbinned": unbinned, "descriptions": descriptions}
    files = {name: True for name, is_set in flags.items() if is_set} | ({} if report else {"report": False})
    folder, rules = Path(os.path.realpath(out)), rules or DepthRules()
    profile = profile or os.environ.get("SNAKEMAKE_PROFILE")
    if executor in (None, "local") and not profile:
        memory_gb = min(memory_gb, memory_mb() / 1e3)
    placement = _placement(folder, executor, profile, thread_count(threads) if threads else None, jobs)
    options = {"method": method, "preset": preset, "min_contig": min_contig, "min_bin_size": min_bin_size}
    _rehearse(options)
    with collecting() as warnings, ExitStack() as held:
        groups = read_sheet(sheet, threads)
        members = [member for group in groups for member in group.members]
        if any(member.lanes for member in members):
            require_placeable(rules)
        if method != "pooled" and any(
            t.files.keys() - {"depth_table"} for group in groups for t in group.targets
        ):
            raise ParameterError(f"the {method} method makes no use of the sheet's circles and graphs")
        _claim(folder, held)
        plan = Plan(folder, Settings(rules, options, memory_gb, job_threads, files, max_samples))
        arguments = [*placement, *snakemake]
        result = _bin(plan, groups, arguments, threads)
        if catalogue and result.folders and not labels_only and (result.failures or not result.unfinished):
            study = Study(plan, catalogue, members, lambda: _run_jobs(plan, arguments), threads)
            result = replace(result, catalogue=study.conclude(result.folders.values(), warnings))
        elif (folder / FOLDER).exists() and any(result.changes.values()):
            log.warning("%s is of earlier bins", folder / FOLDER)
    return replace(result, warnings=tuple(warnings))


def _bin(plan: Plan, groups: list[Group], arguments: list[str], threads: int | None) -> CohortResult:
    targets = [(group, target) for group in groups for target in group.targets]
    for group in groups:
        plan.add_sketches(group)
    if not _run_jobs(plan, arguments):
        return CohortResult({}, [target.name for _, target in targets], {}, 0)
    sketched = (task for name, task in plan.pending.items() if (plan.work / done_file(name)).exists())
    wait_for(plan.work / task[kind] for task in sketched for kind in ("sketch", "probes") if kind in task)
    for group in groups:
        plan.add(group, threads)
    _announce(plan, groups)
    binnings = [target.name for _, target in targets if f"bin.{target.name}" in plan.pending]
    if (plan.out / "bins.tsv").exists():
        changes.remember(plan.work, {name: plan.results(name) for name in binnings})
    has_run = _run_jobs(plan, arguments)
    finished = (name for name in binnings if (plan.work / done_file(f"bin.{name}")).exists())
    wait_for(
        plan.results(name) / file for name in finished for file in (RECORD, "bins.tsv", "contig2bin.tsv")
    )
    folders = {target.name: plan.results(target.name) for _, target in targets if plan.is_binned(target.name)}
    result = CohortResult(folders, [t.name for _, t in targets if t.name not in folders], plan.failures, 0)
    if not has_run:
        return result
    return replace(result, bins=_write_tables(plan, targets, folders), changes=_write_changes(plan, folders))


def _rehearse(options: dict[str, Any]) -> None:
    """Bad options should fail now, and not after every depth has been computed."""
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        bin_contigs(["ACGT"], name="rehearsal", threads=1, **options)
    finally:
        logging.disable(disabled)


def _placement(
    out: Path, executor: str | None, profile: StrPath | None, cores: int | None, jobs: int | None
) -> list[str]:
    """Snakemake's arguments for where jobs run. What the user leaves unsaid is a profile's to say."""
    is_local = executor in (None, "local")
    settings: dict[str, object] = {"executor": executor, "cores": cores, "jobs": jobs}
    if (profile or not is_local) and (unsafe := re.search(r"[$`\"'\\{}\n]", str(out))):
        raise ParameterError(
            f"executors pass the results' path through a shell, so it cannot hold {unsafe[0]!r}"
        )
    if profile:
        settings["profile"] = Path(profile).absolute() if Path(profile).exists() else profile
    elif is_local:
        settings |= {"cores": thread_count(cores), "resources": f"mem_mb={memory_mb()}"}
    else:
        settings["jobs"] = jobs or presets.COHORT_JOBS
    if not (profile and _sets_delay(profile)):
        settings["latency-wait"] = presets.COHORT_FILE_DELAY_SECONDS
    return [f"--{name}={value}" for name, value in settings.items() if value]


def _sets_delay(profile: StrPath) -> bool:
    found = import_module("snakemake.cli").get_profile_dir(os.fspath(profile))
    return bool(found and re.search(rb"(?m)^[^#\n]*(latency|output)[-_]wait", Path(found[1]).read_bytes()))


def _claim(out: Path, held: ExitStack) -> None:
    if not (out / _MARK).exists():
        for name in _OURS:
            if os.path.lexists(out / name) and not (name == "work" and _is_empty_folder(out / name)):
                raise OutputError(f"{out / name} is not part of a cohort's results; choose another folder")
    with Staging() as staging:
        staging.folder((out / _MARK).parent)
    (out / _MARK).touch()
    try:
        held.enter_context(locked(out / "work"))
    except BlockingIOError:
        raise OutputError(f"{out} is in use by another run") from None
    except OSError:  # Some cluster file systems have no locks.
        pass


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _announce(plan: Plan, groups: list[Group]) -> None:
    depths = [task for name, task in plan.pending.items() if name.startswith("depth.")]
    log.info(
        "%s and %s in %s; to do: %s in %s, and %s",
        plural(sum(len(group.members) for group in groups), "sample"),
        "1 assembly" if len(plan.digests) == 1 else f"{len(plan.digests):,} assemblies",
        plural(len(groups), "group"),
        plural(sum(len(task["targets"]) for task in depths), "depth"),
        plural(len(depths), "job"),
        plural(len(plan.unsent) - len(depths), "binning"),
    )


def _run_jobs(plan: Plan, arguments: list[str]) -> bool:
    """Run the unsent tasks and note the failures. False if Snakemake was told not to run them."""
    if not (tasks := plan.unsent):
        return True
    most = max(task["mem_mb"] for task in tasks.values())
    if most > 1e3 * plan.settings.memory_gb:
        log.warning(
            "the largest job cannot be split to fit the memory budget, and asks for %.1f GB", most / 1e3
        )
    status = _run_snakemake(plan, arguments)
    failures = {name: cause for name in tasks if (cause := _failure(plan.work, name))}
    if not failures and not all((plan.work / done_file(name)).exists() for name in tasks):
        if status == 0:  # A dry run, say.
            return False
        last = " ".join((plan.work / _LOG).read_text(errors="replace").split("\n")[-4:]).strip()[-300:]
        failures["snakemake"] = f"ended with status {status} ({last}); see {plan.work / _LOG}"
    plan.failures |= failures
    return True


def _run_snakemake(plan: Plan, arguments: list[str]) -> int:
    tasks = plan.unsent.keys()
    plan.write()
    # The plan has already decided what is out of date, and our own lock does not outlive a killed run.
    fixed = ["--keep-going", "--rerun-incomplete", "--rerun-triggers=mtime", "--nolock", "--scheduler=greedy"]
    command = [sys.executable, "-m", "snakemake", f"--snakefile={_SNAKEFILE}", *fixed, *arguments]
    environment = dict(os.environ)
    if "PYTHONPATH" in environment:  # Jobs run in another folder.
        environment["PYTHONPATH"] = os.pathsep.join(
            map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep))
        )
    if model := marker_model():
        environment[MARKERS_VARIABLE] = str(model)
    with (
        (plan.work / _LOG).open("ab") as messages,
        subprocess.Popen(command, cwd=plan.work, env=environment, stderr=messages) as process,
    ):
        try:
            return _watch(process, plan.work / done_file(""), set(tasks))
        except BaseException:
            # Ctrl-C has reached Snakemake too. Otherwise this has it finish the running jobs, and no more.
            process.terminate()
            process.wait()
            raise


def _watch(process: "subprocess.Popen[bytes]", marks: Path, tasks: set[str]) -> int:
    """Show how many jobs are done until Snakemake ends. A log gets a line only when that has changed."""
    kinds = " and ".join(sorted({name.partition(".")[0] for name in tasks}, reverse=True))
    log.info("running %s %s jobs; Snakemake writes to %s", f"{len(tasks):,}", kinds, marks.with_name(_LOG))
    shown = 0
    with Job(1) as job:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
            done = len(tasks.intersection(path.name for path in marks.glob("*")))
            if done != shown or (sys.stderr and sys.stderr.isatty()):
                job.report(f"{done:,} of {len(tasks):,} jobs done", shown := done, len(tasks))


def _write_changes(plan: Plan, folders: dict[str, Path]) -> dict[str, int]:
    if not (earlier := changes.remembered(plan.work, folders)):
        return {}
    found = [
        change for name, path in earlier.items() for change in changes.compare(name, path, folders[name])
    ]
    with Staging() as staging:
        rows = [{key: str(value) for key, value in change._asdict().items()} for change in found]
        _write(rows, list(changes.Change._fields), staging.file(plan.out / "changes.tsv"))
        for path in earlier.values():
            staging.remove(path)
    counts = Counter(change.change for change in found)
    return {kind: counts[kind] for kind in changes.KINDS}


def _write_tables(plan: Plan, targets: list[tuple[Group, Target]], folders: dict[str, Path]) -> int:
    """Returns the number of bins."""
    bins = {name: read_records(folder / "bins.tsv") for name, folder in folders.items()}
    outcomes = {target.name: _outcome(plan, target.name, bins.get(target.name)) for _, target in targets}
    carry(f"{name}: {warning}" for name, (_, warnings) in outcomes.items() for warning in warnings)
    overview = [
        {
            "assembly": target.name,
            "group": group.name,
            "samples": "" if target.has_table else str(plan.samples[target.name]),
            "status": outcomes[target.name][0],
            "bins": str(len(bins[target.name])) if target.name in bins else "",
            "contigs": str(target.contigs),
            "warnings": _in_a_cell(outcomes[target.name][1]),
        }
        for group, target in targets
    ]
    every_bin = [
        {"bin": row["bin"], "assembly": target.name, "group": group.name} | row
        for group, target in targets
        for row in bins.get(target.name, ())
    ]
    with Staging() as staging:
        _write(overview, [], staging.file(plan.out / f"{ASSEMBLIES}.tsv"))
        _write(every_bin, ["bin", "assembly", "group"], staging.file(plan.out / "bins.tsv"))
    with suppress(FileNotFoundError):
        for folder in sorted((plan.out / ASSEMBLIES).iterdir()):
            if folder.name not in plan.digests:
                log.warning("%s is not in the sheet; it is kept, but left out of the tables", folder)
    return len(every_bin)


def _outcome(plan: Plan, assembly: str, bins: list[dict[str, str]] | None) -> tuple[str, list[str]]:
    """An assembly's status and its warnings."""
    if bins is None:
        return "failed", stored_warnings(plan.pending.get(f"bin.{assembly}", {"samples": []}), plan.work)
    record = read_record(plan.results(assembly)) or {}
    samples = (Sample(**fields) for fields in record.get("inputs", {}).get("samples", ()))
    chosen = plan.chosen.get(assembly, ())
    doubtful = [sample for sample in samples if kept_few_reads(sample) and sample.name not in chosen]
    # The results of version 0.1.0 hold the counts, but no warnings.
    warnings = record.get("warnings") or [
        f"{sample.name}: only {sample.kept_reads:,} of {sample.reads:,} reads were kept"
        for sample in doubtful
    ]
    return "no_bins" if not bins else "few_reads" if doubtful else "ok", warnings


def _in_a_cell(warnings: list[str]) -> str:
    rest = len(warnings) - _WARNINGS_IN_A_CELL
    return " | ".join(warnings[:_WARNINGS_IN_A_CELL] + [f"and {rest:,} more"] * (rest > 0))


def _failure(work: Path, name: str) -> str | None:
    """None for a job that finished or never started."""
    path = work / log_file(name)
    if (work / done_file(name)).exists() or not path.exists():
        return None
    errors = re.findall(r"^metabat-rs: error: (.*)", path.read_text(errors="replace"), re.MULTILINE)
    return errors[-1] if errors else f"was stopped, perhaps for time or memory; see {path}"


def _write(rows: list[dict[str, str]], fallback: list[str], path: Path) -> None:
    """Assemblies that an earlier version binned lack the newer columns."""
    columns = dict.fromkeys(column for row in rows for column in row) or fallback
    write_tsv({column: np.array([row.get(column, "") for row in rows], object) for column in columns}, path)
