"""The last step of a cohort: one catalogue of all its bins, with a job to quantify each sample."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from metabat_rs.catalogue.bins import BinFile, find_bins
from metabat_rs.catalogue.building import LAYOUT, Findings, catalogue_folder, write_catalogue
from metabat_rs.catalogue.clusters import Clusters, cluster
from metabat_rs.catalogue.rules import CatalogueRules
from metabat_rs.catalogue.taxonomy import read_classifications
from metabat_rs.cohort.machine import wait_for
from metabat_rs.cohort.plan import Plan, digest, model_stamps, stamp
from metabat_rs.cohort.sheet import Member
from metabat_rs.cohort.tasks import done_file, stored_profile
from metabat_rs.coverage.genomes import Profile
from metabat_rs.results.folder import read_record
from metabat_rs.warning_log import carry

FOLDER = "catalogue"


@dataclass(frozen=True)
class Study:
    plan: Plan
    rules: CatalogueRules
    members: Sequence[Member]
    run_jobs: Callable[[], bool]
    threads: int | None

    def conclude(self, folders: Iterable[Path], warnings: Iterable[str]) -> str | None:
        """Write the catalogue unless it is up to date, and return its summary; None after a dry run."""
        out, bins, files = self.plan.out / FOLDER, find_bins(folders), self.plan.settings.files
        options = {"gzip": files.get("gzip", False), "report": files.get("report", True)}
        made_from = digest(self._inputs(bins), options, list(warnings))
        record = read_record(out, LAYOUT) or {}
        if (
            record.get("cohort_digest") == made_from
            and all((out / name).exists() for name in record["files"])
            and not (record["failures"] or self.plan.failures)
        ):
            carry(record["warnings"])
            return str(record["summary"])

        lineages = read_classifications(self.rules.gtdbtk_files)
        clusters = cluster(bins, self.rules, self.threads)
        if (profiles := self._profiles(clusters)) is None:
            return None
        with catalogue_folder(out, bins, self.rules.files) as folder:
            folder.record["cohort_digest"] = made_from
            findings = Findings(clusters, profiles, warnings, lineages, self.plan.failures)
            return write_catalogue(findings, folder, **options, threads=self.threads).summary()

    def _inputs(self, bins: Sequence[BinFile]) -> list[object]:
        files = [*(one.path for one in bins), *self.rules.files]
        files += (path for member in self.members for path in member.read_files)
        names = [member.name for member in self.members]
        return [self.rules.thresholds, names, *map(stamp, files), *model_stamps()]

    def _profiles(self, clusters: Clusters) -> list[Profile] | None:
        """One for every sample, whether it could be measured or not; None after a dry run."""
        if not clusters.genomes:
            return []
        plan = self.plan
        paths = plan.add_profiles(clusters, [member for member in self.members if member.read_files])
        if not self.run_jobs():
            return None
        finished = (task for name, task in plan.pending.items() if (plan.work / done_file(name)).exists())
        wait_for(plan.work / task["profile"] for task in finished if "profile" in task)
        found = {name: stored_profile(name, path) for name, path in paths.items() if path.exists()}
        return [found.get(member.name) or Profile.unmeasured(member.name) for member in self.members]
