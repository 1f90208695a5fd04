"""CONCOCT's tables have a row for each piece of a contig."""

import re
from dataclasses import replace

import numpy as np

from metabat_rs import _core
from metabat_rs.arrays import Counts, name_lines
from metabat_rs.coverage.columns import Columns
from metabat_rs.jobs import Job

_MARK = ".concoct_part_"
_SUFFIX = re.compile(rf"(?:{re.escape(_MARK)}(\d{{1,9}}))?\n")
_USUAL_PIECE = 10_000


def merge_pieces(part: Columns, contigs: str, lengths: Counts, job: Job) -> Columns:
    """Average each contig's pieces, unless the assembly is the cut one. `contigs` is `name_lines`."""
    if _MARK not in part.names or _MARK in contigs:
        return part
    owners = _SUFFIX.sub("\n", part.names)
    # A contig goes by the row of its last piece.
    lasts, owner, counts = np.unique(_core.locate_names(job, owners, owners), False, True, True)
    names = name_lines(np.array(owners.split("\n"), object)[lasts].tolist())
    whole = np.append(lengths, 0)[_core.locate_names(job, names, contigs)]
    # The last piece takes what is left. With another piece size, the pieces count equally.
    rest = whole - _USUAL_PIECE * (counts - 1)
    last_weight = np.where((rest > 0) & (rest < 2 * _USUAL_PIECE), rest / _USUAL_PIECE, 1)
    numbers = np.array([int(number or 0) for number in _SUFFIX.findall(part.names)])
    weights = np.where(numbers == counts[owner] - 1, last_weight[owner], 1)
    weights /= np.bincount(owner, weights)[owner]
    mean = np.stack([np.bincount(owner, weights * column) for column in part.mean.T], axis=1)
    return replace(part, names=names, mean=mean.astype(np.float32), variance=None, lengths=None, missing=None)
