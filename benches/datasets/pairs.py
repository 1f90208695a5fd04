"""`pairs`: small one-sample communities, each with two related species at like depths."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from datasets import cutting
from datasets.cutting import Rng
from datasets.pool import UNRELATED, Pool
from datasets.scenarios import Scenario
from datasets.set_files import Contig
from datasets.tsv import SOURCES, read_tsv

FIRST_DEPTH, SECOND_DEPTHS, BYSTANDER_DEPTHS = 20, (20, 30), (9, 45)
SHREDDED = Scenario(genomes=4, samples=1, depth=FIRST_DEPTH, shredded=True)


def community(rng: Rng, pool: Pool, depths: dict[str, int]) -> Iterator[Contig]:
    cut = {genome: cutting.cut(rng, SHREDDED, pool.replicons(genome), FIRST_DEPTH, 0) for genome in depths}
    for genome, pieces in cut.items():
        spans = np.array([[len(piece.letters) / 300] for piece in pieces])
        means = rng.poisson(depths[genome] * rng.lognormal(0, 0.08, spans.shape) * spans) / spans
        yield from (Contig(genome, p.letters, mean, mean) for p, mean in zip(pieces, means, strict=True))


def write(pool: Pool, folder: Path, seed: int) -> None:
    """A folder for each community."""
    rng = Rng(seed)
    for number, row in enumerate(read_tsv(SOURCES / "pairs.tsv"), 1):
        pair = [row["first"], row["second"]]
        for depth in SECOND_DEPTHS:
            others = (genome for genome in rng.permutation(pool.ids("isolate")) if genome not in pair)
            bystanders = [genome for genome in others if pool.nearest(genome, pair)[0] == UNRELATED][:2]
            depths = dict(zip([*pair, *bystanders], [FIRST_DEPTH, depth, *BYSTANDER_DEPTHS], strict=True))
            (out := folder / f"pair{number}-{depth}x").mkdir()
            cutting.write(list(community(rng, pool, depths)), out, seed)
