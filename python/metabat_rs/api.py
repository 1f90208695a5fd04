"""The public names, which `metabat_rs` re-exports."""

from metabat_rs.assembly import Assembly, read_assembly, tnf_matrix
from metabat_rs.benchmark.demo import demo_community
from metabat_rs.benchmark.evaluation import BinScore, Evaluation, evaluate
from metabat_rs.benchmark.simulation import Community, invent_genome, simulate
from metabat_rs.catalogue.building import build_catalogue
from metabat_rs.catalogue.rules import CatalogueRules
from metabat_rs.catalogue.tables import Catalogue
from metabat_rs.cohort.running import CohortResult, bin_cohort
from metabat_rs.cohort.sheet import reads_of_sheet
from metabat_rs.coverage import Coverage
from metabat_rs.coverage.names import SampleFile
from metabat_rs.coverage.reading import read_coverage
from metabat_rs.coverage.reads import Reads, place_reads
from metabat_rs.coverage.rules import DepthRules
from metabat_rs.errors import InputError, MetabatError, OutputError, ParameterError
from metabat_rs.files.staging import Staging, staged_file
from metabat_rs.files.table import Table
from metabat_rs.jobs import show_progress
from metabat_rs.links import LinkKind, Links
from metabat_rs.methods.assignment import Reason
from metabat_rs.methods.medoid import MedoidRules, cluster_medoids
from metabat_rs.methods.medoid.distances import adp, composite_distance, tdp
from metabat_rs.methods.medoid.fitting import CalibrationBand, calibrate_tdp, fit_tdp
from metabat_rs.methods.medoid.tdp_model import TdpModel, load_tdp_model
from metabat_rs.pipeline import Binning, bin_contigs, load_results, take_bins
from metabat_rs.quality import (
    MarkerFamily,
    MarkerHit,
    Quality,
    estimate_quality,
    find_markers,
    marker_families,
)
from metabat_rs.quality.assessment import Assessment, assess
from metabat_rs.results.export import export
from metabat_rs.results.writing import check_output
from metabat_rs.shims import write_shims

__all__ = [
    "Assembly",
    "Assessment",
    "BinScore",
    "Binning",
    "CalibrationBand",
    "Catalogue",
    "CatalogueRules",
    "CohortResult",
    "Community",
    "Coverage",
    "DepthRules",
    "Evaluation",
    "InputError",
    "LinkKind",
    "Links",
    "MarkerFamily",
    "MarkerHit",
    "MedoidRules",
    "MetabatError",
    "OutputError",
    "ParameterError",
    "Quality",
    "Reads",
    "Reason",
    "SampleFile",
    "Staging",
    "Table",
    "TdpModel",
    "adp",
    "assess",
    "bin_cohort",
    "bin_contigs",
    "build_catalogue",
    "calibrate_tdp",
    "check_output",
    "cluster_medoids",
    "composite_distance",
    "demo_community",
    "estimate_quality",
    "evaluate",
    "export",
    "find_markers",
    "fit_tdp",
    "invent_genome",
    "load_results",
    "load_tdp_model",
    "marker_families",
    "place_reads",
    "read_assembly",
    "read_coverage",
    "reads_of_sheet",
    "show_progress",
    "simulate",
    "staged_file",
    "take_bins",
    "tdp",
    "tnf_matrix",
    "write_shims",
]
