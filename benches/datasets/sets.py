"""Make any set by its name."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from datasets import cutting, pairs, published, stored, wild
from datasets.pool import Pool
from datasets.scenarios import SCENARIOS

STORED = ("infant-gut", "mouse-gut", "assembled")
PUBLISHED = ("halite", "sludge")
NAMES = (*STORED, *PUBLISHED, *SCENARIOS, "pairs", "wild")


def is_absent(name: str, data: Path) -> bool:
    return name in STORED and not stored.home(data, name).is_dir()


def make(name: str, folder: Path, seed: int, data: Path, mirrors: Path) -> None:
    """The seed changes only the sets that are cut from genomes."""
    if name in SCENARIOS:
        seed += 1000 * list(SCENARIOS).index(name)
        pool = pool_with_drafts(data, mirrors) if SCENARIOS[name].crowd else Pool.open(data)
        cutting.write(cutting.assemble(pool, SCENARIOS[name], seed), folder, seed)
    elif name == "pairs":
        pairs.write(Pool.open(data), folder, seed)
    elif name == "wild":
        wild.write(Pool.open(data), folder)
    elif name in PUBLISHED:
        published.write(published.studies(data)[name], mirrors, folder)
    elif name in STORED:
        stored.unpack(_stored_home(name, data), folder)
    else:
        raise SystemExit(f"no set is named {name}; choose from {', '.join(NAMES)}")


def pool_with_drafts(data: Path, mirrors: Path) -> Pool:
    """The drafts are the bins that the studies published, and those of `mouse-gut`."""
    drafts = defaultdict(list)
    for name, study in published.studies(data).items():
        for genome, _, letters in published.records(study, mirrors):
            drafts[f"{name}_{genome}"].append(letters)
    for genome, letters in stored.labelled_contigs(_stored_home("mouse-gut", data)):
        drafts[f"mouse_{genome}"].append(letters)
    return replace(Pool.open(data), drafts=dict(drafts))


def _stored_home(name: str, data: Path) -> Path:
    if is_absent(name, data):
        raise SystemExit(f"{data} lacks the set {name}; docs/datasets.md says which sets can be rebuilt")
    return stored.home(data, name)
