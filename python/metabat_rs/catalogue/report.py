"""The page on a whole study."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from metabat_rs import _core
from metabat_rs.catalogue.clusters import Clusters
from metabat_rs.catalogue.tables import Catalogue
from metabat_rs.files.table import Table
from metabat_rs.quality import GRADES
from metabat_rs.results.report import payload as limits
from metabat_rs.results.report.page import write_page
from metabat_rs.results.report.payload import listed, packed_names, short_floats, warnings_part

_SCRIPTS = ("common.js", "overview.js", "bins.js", "heatmap.js", "catalogue.js")


def write_report(catalogue: Catalogue, clusters: Clusters, failures: Mapping[str, str], path: Path) -> None:
    genomes, samples = catalogue.genomes, catalogue.samples or Table()
    names = list(samples.get("sample", ()))
    shown = names[: limits.MAX_SAMPLES]
    drawn = min(genomes.height, limits.MAX_BINS, limits.MAX_HEAT_CELLS // max(len(shown), 1))
    columns = {"name" if key == "genome" else key: values for key, values in genomes.items()}
    grades = genomes["grade"]
    data = {
        "version": _core.__version__,
        "ani": clusters.rules.ani,
        "isFromCheckm2": clusters.is_from_checkm2,
        "methods": catalogue.methods,
        "counts": {"bins": genomes.height, "members": catalogue.members.height, "samples": len(names)},
        "grades": {
            grade: [int((table["grade"] == grade).sum()) for table in (genomes, catalogue.members)]
            for grade in GRADES
        },
        "prevalence": [
            [int(count), str(grade), number]
            for (count, grade), number in Counter(
                zip(genomes.get("samples", ()), grades, strict=False)
            ).items()
        ],
        "failures": warnings_part([f"{job}: {cause}" for job, cause in failures.items()]),
        **warnings_part(catalogue.warnings),
        "bins": {key: listed(values[: limits.MAX_BINS]) for key, values in columns.items()},
        "samples": {
            **{key: listed(values[: len(shown)]) for key, values in samples.items() if key != "sample"},
            "names": packed_names(shown, limits.MAX_SAMPLE_NAME_BYTES),
            "medianExplained": float(np.median(samples["explained_pct"])) if names else None,
            **{
                key: short_floats(np.array([table[name][:drawn] for name in shown]).T)
                for key, table in (("depth", catalogue.depth), ("abundance", catalogue.abundance))
                if table
            },
        },
    }
    write_page("catalogue.html", _SCRIPTS, data, path)
