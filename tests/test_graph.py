"""Assembly graphs in GFA, laid out as SPAdes, Flye and hifiasm-meta write them."""

import gzip
import random

import pytest

import metabat_rs
from linked import listed, random_bases
from metabat_rs import InputError

DRAW = random.Random(1)
BASES = [random_bases(DRAW, 2000) for _ in range(6)]


def gfa(folder, text, segments=()):
    lines = [f"S {name} {BASES[number]} dp:i:{10 + number}" for number, name in enumerate(segments)]
    path = folder / "graph.gfa"
    path.write_text("".join("\t".join(line.split()) + "\n" for line in [*lines, *text.strip().splitlines()]))
    return path


def run(names, graph):
    return metabat_rs.bin_contigs(dict(zip(names, BASES, strict=False)), graph=graph, links=[])


ONE, TWO, THREE = (f"NODE_{number}_length_2000_cov_{number}.5" for number in (1, 2, 3))
SPADES = f"L 1 + 2 + 55M\nL 3 - 5 + 55M\nL 5 + 4 - 55M\nL 6 + 1 + 55M\nP {TWO}_1 4+ *\nP {THREE}_1 6+ *\n"


@pytest.mark.parametrize(
    "scaffold",
    [
        f"P {ONE}_1 1+,2+ *\nP {ONE}_2 3- *",
        f"P {ONE}_2 3- *\nP {ONE}_1 1+,2+ *",
        f"J 2 + 3 - * SC:i:1\nP {ONE} 1+,2+;3- *",
    ],
)
@pytest.mark.parametrize("two", [TWO, f"sample_{TWO}", TWO.replace("NODE_2", "NODE_9")])
def test_spades_scaffolds_with_gaps_and_renumbered_contigs(tmp_path, scaffold, two):
    found = listed(run([ONE, two, THREE], gfa(tmp_path, SPADES + scaffold, "123456")).links, "hops")
    assert found == {f"{ONE}.end {two}.end GRAPH": 1, f"{ONE}.start {THREE}.end GRAPH": 0}


def test_flye_contigs_that_run_into_a_repeat_and_a_circle(tmp_path):
    text = """
        L edge_1 + edge_2 + 0M RC:i:9
        L edge_2 + edge_3 + 0M RC:i:9
        L edge_2 + edge_4 - 0M RC:i:9
        L edge_5 + edge_5 + 0M RC:i:9
        P contig_1 edge_1+,edge_2+ *
        P contig_3 edge_2+,edge_3+ *
        P contig_4 edge_4+ *
        P contig_5 edge_5+ *
    """
    graph = gfa(tmp_path, text, [f"edge_{number}" for number in range(1, 6)])
    binning = run(["contig_1", "contig_3", "contig_4", "contig_5"], graph)
    assert list(listed(binning.links)) == [
        "contig_1.end contig_3.start GRAPH",
        "contig_1.end contig_4.end GRAPH",
    ]
    assert binning.links.branches[:, 0].tolist() == [2, 2]
    assert binning.assembly.circular.tolist() == [False, False, False, True]


HIFIASM = """
    A a 0 + read1 0 900 id:i:1 HG:A:a
    L a + b - 4000M L1:i:100
    L b + a - 4000M L1:i:100
    L c + c + 0M L1:i:100
    L c - c - 0M L1:i:100
"""


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda text: text.replace(b"\n", b"\r\n")])
def test_a_graph_with_sequences_serves_as_the_assembly(cli, tmp_path, pack):
    path = gfa(tmp_path, HIFIASM, "abc")
    path.write_bytes(pack(path.read_bytes()))
    binning = metabat_rs.bin_contigs(path)
    assert listed(binning.links, "branches") == {"a.end b.end GRAPH": [1, 1]}
    assert binning.coverage.mean[:, 0].tolist() == [10, 11, 12]
    assert binning.assembly.circular.tolist() == [False, False, True]
    assert binning.name == "graph"
    binning.assembly.write_fasta([0, -1, 0], [tmp_path / "out.fa"], descriptions=False)
    assert (tmp_path / "out.fa").read_text() == f">a\n{BASES[0]}\n>c\n{BASES[2]}\n"


def test_the_command_takes_a_graph_without_sequences_and_warns_of_contigs_that_it_lacks(cli, tmp_path):
    graph = gfa(tmp_path, "H VN:Z:1.0\nS a * LN:i:2000\nS b * LN:i:2001\nS c *" + HIFIASM)
    (tmp_path / "x.fa").write_text(
        "".join(f">{name}\n{bases}\n" for name, bases in zip("abz", BASES, strict=False))
    )
    said = cli("bin", tmp_path / "x.fa", "--graph", graph, "-o", tmp_path / "out").stderr
    assert "1 by graph" in said
    assert "no path or segment for 1 of 3 contigs, such as z" in said
    assert "line 2: the segment has no sequence" in cli("bin", graph, "-o", tmp_path / "out", status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S a *\nL a + b + 0M", "line 2: it names a segment that has no S line"),
        ("S a *\nS a *", "line 2: the segment's name is used twice"),
        ("S a *\nL a + a", "line 2: truncated or corrupt"),
        ("S a *\nP p a+,a *", "line 2: expected \\+ or -"),
        ("H VN:Z:2.0\nS a 9 *", "line 1: this is GFA 2"),
        (">EDGE_1:EDGE_2;\nACGT", "line 1: this is FASTA or FASTG"),
        ("H VN:Z:1.0", "the graph has no segments"),
        ("S b *", "no path or segment is named as a contig of contigs, such as a"),
        ("S a * LN:i:900", "its segments have other lengths"),
    ],
)
def test_a_bad_or_foreign_graph_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"graph.gfa: {message}"):
        run("a", gfa(tmp_path, text))
