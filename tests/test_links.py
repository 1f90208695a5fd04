"""Overlaps, following links through short contigs, and what the library accepts."""

import json
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import metabat_rs
from linked import listed, other_strand, random_bases
from metabat_rs import LinkKind, Links, ParameterError


def slow_overlaps(contigs):
    leaving = {}
    for name, bases in contigs.items():
        leaving |= {f"{name}.start": other_strand(bases.upper()), f"{name}.end": bases.upper()}
    found = {}
    for (one, first), (other, second) in combinations(sorted(leaving.items()), 2):
        entering = other_strand(second)
        for size in range(21, min(256, len(first), len(second))):
            if first[-size:] == entering[:size] and "N" not in entering[:size]:
                found[f"{one} {other} OVERLAP"] = size
    return found


def overlaps_of(contigs, **options):
    return listed(metabat_rs.read_assembly(contigs, overlaps=True, **options).overlaps, "overlaps")


@pytest.mark.parametrize("seed", range(4))
def test_overlaps_match_a_comparison_of_all_ends(seed):
    draw = random.Random(seed)
    genome = random_bases(draw, 900) + "ACG" * 30 + random_bases(draw, 300) + "N" + random_bases(draw, 900)
    contigs = {"empty": "", "circle": genome[:300] + genome[:55]}
    for number in range(40):
        start = draw.randrange(len(genome))
        bases = genome[start : start + draw.choice([15, 22, 60, 256, 400])]
        contigs[f"c{number}"] = draw.choice([str, str.lower])(draw.choice([str, other_strand])(bases))
    expected = slow_overlaps(contigs)
    assert len(expected) > 20
    assert overlaps_of(contigs, min_length=300) == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_overlaps_near_long_contigs_give_the_links_that_all_overlaps_give(seed):
    draw = random.Random(seed)
    genome = random_bases(draw, 600_000)
    starts = [draw.randrange(len(genome)) for _ in range(9000)]
    contigs = [genome[start : start + (400 if start % 80 == 0 else 200)] for start in starts]
    assembly = metabat_rs.read_assembly(contigs, min_length=400, overlaps=True)
    ends = [draw.sample(range(2 * len(contigs)), 2) for _ in range(1500)]
    pairs = Links.of(assembly.names, ends, LinkKind.PAIR)
    near = assembly.overlaps_near(400, pairs)
    assert len(near) < len(assembly.overlaps)
    found, expected = (
        Links.gathered([overlaps, pairs], assembly.names).followed(assembly.rows)
        for overlaps in (near, assembly.overlaps)
    )
    assert expected.hops.max() == 4
    np.testing.assert_equal(found.arrays, expected.arrays)


@pytest.mark.parametrize(("k", "is_found"), [(20, False), (21, True), (141, True), (255, True), (256, False)])
def test_every_k_of_the_assemblers_is_found(k, is_found):
    genome = random_bases(random.Random(k), 2000)
    found = overlaps_of({"a": genome[: 1000 + k], "b": other_strand(genome[1000:])})
    assert found == ({"a.end b.end OVERLAP": k} if is_found else {})


def test_an_adapter_on_many_contigs_links_none():
    draw = random.Random(1)
    adapter = random_bases(draw, 33)
    contigs = [adapter + random_bases(draw, 100) + adapter for _ in range(70)]
    assert overlaps_of(contigs) == {}
    assert len(overlaps_of(contigs[:7])) == 49


def slow_follow(raw, binned):
    """Walks every way. Each link's fields are its support, its hops and its branches from each end."""
    degrees = Counter((end, kind) for (*ends, kind) in raw for end in ends)
    steps = [(a, b, kind, reads) for (*ends, kind), reads in raw.items() for a, b in (ends, ends[::-1])]
    found = {}

    def walk(way):
        start, end = way[0][0], way[-1][1]
        if end // 2 not in binned:
            for step in steps if len(way) < 5 else []:
                if step[0] == end ^ 1 and step[0] // 2 != step[1] // 2:
                    walk([*way, step])
        elif start // 2 < end // 2:
            support = min((reads for *_, kind, reads in way if kind >= LinkKind.PAIR), default=1)
            branches = [max(degrees[step[side], step[2]] for step in way) for side in (0, 1)]
            found.setdefault((start, end, max(s[2] for s in way)), []).append(
                (-support, len(way) - 1, *branches)
            )

    for step in steps:
        if step[0] // 2 in binned:
            walk([step])
    return [[*key, *np.abs(np.min(ways, axis=0))] for key, ways in sorted(found.items())]


@pytest.mark.parametrize("seed", range(6))
def test_following_matches_a_walk_along_every_way(seed):
    draw = random.Random(seed)
    kinds = [LinkKind.OVERLAP, LinkKind.PAIR]
    keys = [(*sorted(draw.sample(range(80), 2)), draw.choice(kinds)) for _ in range(70)]
    raw = {key: draw.randint(1, 9) if key[2] == LinkKind.PAIR else 1 for key in keys}
    rows = np.array(list(raw))
    links = Links.of([f"c{row}" for row in range(40)], rows[:, :2], rows[:, 2], list(raw.values()))
    binned = sorted(draw.sample(range(40), 12))
    found = links.followed(np.array(binned))
    assert found.hops.max() >= 3
    table = np.column_stack([found.ends, found.kinds, found.support, found.hops, found.branches])
    assert table.tolist() == slow_follow(raw, binned)


def test_a_hub_is_not_passed_but_keeps_its_own_links():
    names = [f"c{row}" for row in range(201)]
    links = Links.of(names, [(row % 2, 2 * row) for row in range(1, 201)])
    assert len(links.followed(np.arange(1, 201))) == 0
    assert links.followed(np.arange(201)).branches.tolist() == [[100, 1]] * 200


def test_the_order_of_contigs_and_the_threads_change_nothing_in_a_tangle():
    draw = np.random.default_rng(1)
    names = [f"c{row}" for row in range(300)]
    ends = np.minimum(draw.geometric(0.006, (1500, 2)), 599)
    links = Links.of(names, ends, draw.integers(0, 4, 1500), draw.integers(1, 9, 1500))
    shuffled = draw.permutation(names).tolist()
    one = links.followed(np.arange(0, 300, 3), threads=1)
    rows = np.array([shuffled.index(name) for name in names[::3]])
    other = Links.gathered([Links.gathered([links], shuffled).followed(rows, threads=3)], names)
    assert len(one) > 500
    for field, values in one.arrays.items():
        assert np.array_equal(values, other.arrays[field]), field


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ends": [(0, 4)]}, "ends must be whole numbers from 0 to 3"),
        ({"ends": [(0, -1)]}, "ends must be whole numbers"),
        ({"ends": [(0.5, 2)]}, "ends must be whole numbers"),
        ({"ends": [0, 2]}, "ends have the shape"),
        ({"ends": [(0, 2)], "kinds": 4}, "kinds must be"),
        ({"ends": [(0, 2)], "support": [1, 2]}, "support have the shape"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(ParameterError, match=message):
        Links.of(["a", "b"], **arguments)


@pytest.fixture(scope="module")
def chain():
    genome = random_bases(random.Random(2), 6400)
    return {"a": genome[:3055], "short": genome[3000:3355], "b": other_strand(genome[3300:])}


def test_a_run_finds_follows_and_counts_links(chain, tmp_path):
    binning = metabat_rs.bin_contigs(chain)
    assert listed(binning.links, "hops") == {"a.end b.end OVERLAP": 1}
    binning.write(tmp_path)
    counts = json.loads((tmp_path / "run.json").read_text())["links"]
    assert counts == {"overlap": 1, "graph": 0, "pair": 0, "long_read": 0}


def test_given_links_are_matched_by_name_and_replace_the_found_ones(chain):
    given = Links.of(["b", "absent", "a"], [(0, 4), (1, 2)], LinkKind.PAIR, 7)
    assert listed(metabat_rs.bin_contigs(chain, links=[given, given]).links) == {"a.start b.start PAIR": 14}
    assert listed(metabat_rs.bin_contigs(chain, links=[]).links) == {}
    with pytest.raises(ParameterError, match="medoid method makes no use of links"):
        metabat_rs.bin_contigs(chain, links=given, method="medoid")


def test_a_copy_on_the_other_strand_gives_its_links_to_the_first(chain):
    contigs = {"a": chain["a"], "b": chain["b"], "copy": other_strand(chain["a"])}
    given = Links.of(list(contigs), [(1, 2), (4, 2)], LinkKind.PAIR, [2, 3])
    assert listed(metabat_rs.bin_contigs(contigs, links=given).links) == {"a.end b.start PAIR": 5}
