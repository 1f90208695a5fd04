"""`pairs`: small one-sample communities, each with two species of one genus at like depths."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from datasets import cutting
from datasets.cutting import Rng
from datasets.pool import UNRELATED, Pool
from datasets.scenarios import Scenario
from datasets.set_files import Contig

ONE_GENUS = (0.06, 0.22)  # Mash distances
FIRST_DEPTH, SECOND_DEPTHS, BYSTANDER_DEPTHS = 20, (20, 30), (9, 45)
SHREDDED = Scenario(genomes=4, samples=1, depth=FIRST_DEPTH, shredded=True)


def related_species(pool: Pool) -> Iterator[list[str]]:
    """No genome is in two pairs."""
    free = set(pool.ids("isolate"))
    for pair, distance in pool.distances.items():
        if ONE_GENUS[0] < distance < ONE_GENUS[1] and free.issuperset(pair):
            free -= set(pair)
            yield list(pair)


def community(rng: Rng, pool: Pool, depths: dict[str, int]) -> Iterator[Contig]:
    cut = {genome: cutting.cut(rng, SHREDDED, pool.replicons(genome), FIRST_DEPTH, 0) for genome in depths}
    for genome, pieces in cut.items():
        spans = np.array([[len(piece.letters) / 300] for piece in pieces])
        means = rng.poisson(depths[genome] * rng.lognormal(0, 0.08, spans.shape) * spans) / spans
        yield from (Contig(genome, p.letters, mean, mean) for p, mean in zip(pieces, means, strict=True))


def write(pool: Pool, folder: Path, seed: int) -> None:
    """A folder for each community."""
    rng = Rng(seed)
    for number, pair in enumerate(related_species(pool), 1):
        for depth in SECOND_DEPTHS:
            others = (genome for genome in rng.permutation(pool.ids("isolate")) if genome not in pair)
            bystanders = [genome for genome in others if pool.nearest(genome, pair)[0] == UNRELATED][:2]
            depths = dict(zip([*pair, *bystanders], [FIRST_DEPTH, depth, *BYSTANDER_DEPTHS], strict=True))
            (out := folder / f"pair{number}-{depth}x").mkdir()
            cutting.write(list(community(rng, pool, depths)), out, seed)
