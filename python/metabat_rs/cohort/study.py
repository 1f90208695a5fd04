"""The last step of a cohort: one catalogue of all its bins, with a job to quantify each sample."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from metabat_rs.catalogue.bins import find_bins
from metabat_rs.catalogue.building import LAYOUT, Findings, catalogue_folder, write_catalogue
from metabat_rs.catalogue.clusters import ClusterRules, cluster
from metabat_rs.catalogue.taxonomy import read_classifications
from metabat_rs.cohort.machine import wait_for
from metabat_rs.cohort.plan import Plan, digest, model_stamps, stamp
from metabat_rs.cohort.sheet import Member
from metabat_rs.cohort.tasks import done_file, stored_profile
from metabat_rs.coverage.columns import listing
from metabat_rs.results.folder import read_record
from metabat_rs.warning_log import carry

log = logging.getLogger(__name__)

FOLDER = "catalogue"


@dataclass(frozen=True)
class Study:
    rules: ClusterRules
    checkm2: list[Path]
    gtdbtk: list[Path]
    threads: int | None

    def conclude(
        self,
        plan: Plan,
        folders: Iterable[Path],
        members: Sequence[Member],
        run_jobs: Callable[[], bool],
        warnings: Iterable[str],
    ) -> str | None:
        """Write the catalogue unless it is up to date, and return its summary; None after a dry run."""
        out, bins = plan.out / FOLDER, find_bins(folders)
        if unread := [member.name for member in members if not member.lanes]:
            log.warning("samples without reads are not in the catalogue's abundances: %s", listing(unread))
        members = [member for member in members if member.lanes]
        options = {"gzip": False, "report": True}
        options = {name: plan.settings.files.get(name, default) for name, default in options.items()}
        files = [*(one.path for one in bins), *self.checkm2, *self.gtdbtk]
        files += (path for member in members for lane in member.lanes for path in lane)
        names = [member.name for member in members]
        made_from = digest(
            asdict(self.rules), options, names, list(warnings), *map(stamp, files), *model_stamps()
        )
        record = read_record(out, LAYOUT)
        is_whole = record and all((out / name).exists() for name in record["files"])
        if (
            record
            and is_whole
            and record.get("cohort_digest") == made_from
            and not (record["failures"] or plan.failures)
        ):
            carry(record["warnings"])
            return str(record["summary"])

        lineages = read_classifications(self.gtdbtk) if self.gtdbtk else None
        clusters = cluster(bins, self.rules, self.checkm2, self.threads)
        paths = plan.add_profiles(clusters, members) if clusters.genomes else {}
        if not run_jobs():
            return None
        finished = (name for name in plan.pending if (plan.work / done_file(name)).exists())
        wait_for(
            plan.work / plan.pending[name]["profile"] for name in finished if name.startswith("quantify.")
        )
        profiles = [stored_profile(name, path) for name, path in paths.items() if path.exists()]
        with catalogue_folder(out, bins, [*self.checkm2, *self.gtdbtk]) as folder:
            folder.record["cohort_digest"] = made_from
            findings = Findings(clusters, profiles, warnings, lineages, plan.failures)
            return write_catalogue(findings, folder, **options, threads=self.threads).summary()
