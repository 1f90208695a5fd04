"""Links from pairs and long reads, and the file that keeps them beside a depth table."""

import gzip
import random
from collections import Counter

import numpy as np
import pytest

import metabat_rs
from alignment_files import Read, write
from linked import listed, other_strand, random_bases
from metabat_rs import InputError, OutputError, Reads

LENGTHS = {"a": 3000, "b": 2500, "c": 400, "d": 5000}


def as_pair(one, other, reverse):
    for read, mate, (own, mates) in (one, other, reverse), (other, one, reverse[::-1]):
        read.flag |= 1 | 16 * own | 32 * mates | (64 if read is one else 128)
        read.mate = (mate.contig, mate.start)
    return [one, other]


def random_pairs(seed, count=1500):
    draw = random.Random(seed)

    def read():
        contig = draw.choice(list(LENGTHS))
        start = draw.randint(0, min(1000, LENGTHS[contig] - 100))
        start = draw.choice([start, LENGTHS[contig] - 100 - start])
        flag, mapq = draw.choice([0] * 12 + [256, 1024, 2048]), draw.choice([9, 10, 60, 60])
        return Read(contig, start, tags={"NM": draw.choice([0, 0, 3, 4])}, flag=flag, mapq=mapq)

    return [r for _ in range(count) for r in as_pair(read(), read(), draw.choices([False, True], k=2))]


def slow_pair_links(reads):
    def leaves(contig, start, reverse):
        return (f"{contig}.start", start + 100) if reverse else (f"{contig}.end", LENGTHS[contig] - start)

    votes = Counter()
    for read in reads:
        own, reach = leaves(read.contig, read.start, read.flag & 16)
        other, mates_reach = leaves(*read.mate, read.flag & 32)
        is_good = read.flag < 256 and read.mapq >= 10 and read.tags["NM"] <= 3
        votes[own, other] += is_good and read.contig != read.mate[0] and reach + mates_reach <= 1200
    return +Counter({f"{a} {b} PAIR": min(count, votes[b, a]) for (a, b), count in votes.items() if a < b})


def by_place(reads):
    return sorted(reads, key=lambda read: (read.contig, read.start))


def links_of(*sources, **options):
    return listed(metabat_rs.read_coverage(sources, **options).links)


@pytest.mark.parametrize("suffix", ["bam", "sam", "cram"])
@pytest.mark.parametrize("order", [list, by_place])
def test_pairs_match_a_slow_count(tmp_path, suffix, order):
    reads = random_pairs(1)
    options = {"format_options": [b"no_ref=1"]} if suffix == "cram" else {}
    path = write(tmp_path / f"x.{suffix}", LENGTHS, order(reads), **options)
    assert len(expected := slow_pair_links(reads)) > 20
    assert links_of(path) == expected


def test_samples_add_up_whatever_their_order_and_headers(tmp_path):
    one, other = random_pairs(1), random_pairs(2)
    paths = (
        write(tmp_path / "1.bam", LENGTHS, one),
        write(tmp_path / "2.bam", dict(reversed(LENGTHS.items())), other),
    )
    expected = slow_pair_links(one) + slow_pair_links(other)
    assert links_of(*paths, threads=1) == links_of(*paths[::-1], threads=3) == expected


def test_an_end_with_too_many_partners_keeps_those_that_remember_it(tmp_path):
    lengths = dict.fromkeys(["hub", "other_hub", *(f"c{number}" for number in range(70))], 500)
    ends = [(hub, name) for hub in ("hub", "other_hub") for name in lengths if name != hub]
    reads = [r for hub, name in ends for r in as_pair(Read(hub, 300), Read(name, 300), [False, False])]
    found = links_of(write(tmp_path / "x.bam", lengths, reads))
    assert found == {f"{name}.end {hub}.end PAIR": 1 for hub, name in ends if "hub" not in name}


@pytest.mark.parametrize(
    ("start", "cigar", "flag", "others", "expected"),
    [
        (
            1000,
            "2000M1400S",
            0,
            "b,1,+,2400S1000M,60,0;c,1,-,1000S400M2000S,60,0;",
            ["a.end c.end", "b.start c.start"],
        ),
        (
            1000,
            "2000M1400H",
            16,
            "b,1,-,2400S1000M,60,0;c,1,+,1000S400M2000S,60,0;",
            ["a.end c.end", "b.start c.start"],
        ),
        (1000, "2000M1400S", 0, "b,1,+,2400S1000M,60,0;c,1,-,1000S400M2000S,9,0;", ["a.end b.start"]),
        (0, "1000S2000M", 0, "b,1491,+,1000M10D2000S,60,10;", ["a.start b.end"]),
        (500, "2000M1000S", 0, "b,501,+,2000S1000M,60,0;", ["a.end b.start"]),
        (499, "2000M1000S", 0, "b,1,+,2000S1000M,60,0;", []),
        (1000, "2000M1000S", 0, "b,502,+,2000S1000M,60,0;", []),
        (1000, "2000M1000S", 2048, "b,1,+,2000S1000M,60,0;", []),
        (1000, "2000M1000S", 0, "absent,1,+,2000S1000M,60,0;b,0,+,9M,60,0;b,1,+,M,60,0;b,1", []),
    ],
)
def test_a_long_read_links_the_ends_that_it_crosses(tmp_path, start, cigar, flag, others, expected):
    path = write(tmp_path / "x.bam", LENGTHS, [Read("a", start, cigar, {"NM": 0, "SA": others}, flag)])
    assert links_of(path) == {f"{ends} LONG_READ": 1 for ends in expected}


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    """A genome in four contigs with gaps between them, its pairs, and its long reads."""
    folder, draw = tmp_path_factory.mktemp("pieces"), random.Random(3)
    genome = random_bases(draw, 10_000)
    contigs = {
        "a": genome[:3000],
        "b": other_strand(genome[3050:6000]),
        "c": genome[6050:6650],
        "d": genome[6700:],
    }
    starts = range(0, 9600, 10)
    files = {
        "contigs.fa": contigs,
        "r1.fa": {start: genome[start : start + 100] for start in starts},
        "r2.fa": {start: other_strand(genome[start + 300 : start + 400]) for start in starts},
        "long.fa": {n: draw.choice([str, other_strand])(genome[1000 + n : 9000]) for n in range(12)},
    }
    for name, records in files.items():
        (folder / name).write_text("".join(f">{title}\n{bases}\n" for title, bases in records.items()))
    return folder


def test_reads_link_the_true_neighbours_and_no_others(pieces):
    assembly = metabat_rs.read_assembly(pieces / "contigs.fa")
    joins = ["a.end b.end", "b.start c.start", "c.end d.start"]
    pairs = links_of(Reads(pieces / "r1.fa", pieces / "r2.fa"), assembly=assembly)
    assert sorted(pairs) == [f"{ends} PAIR" for ends in joins]
    # 16 fragments have both mates wholly on the contigs, and 34 have at least ten bases of each.
    assert all(16 <= support <= 34 for support in pairs.values())
    assert links_of(Reads(pieces / "long.fa"), assembly=assembly) == {
        f"{ends} LONG_READ": 12 for ends in joins
    }


def test_each_assembly_gets_the_links_that_it_would_get_alone(pieces):
    reads, assembly = (
        Reads(pieces / "r1.fa", pieces / "r2.fa"),
        metabat_rs.read_assembly(pieces / "contigs.fa"),
    )
    found = metabat_rs.place_reads(reads, [assembly, assembly])
    assert listed(found[0].links) == listed(found[1].links) == links_of(reads, assembly=assembly)


def test_a_mate_on_a_repeat_makes_no_link(pieces):
    records = (pieces / "contigs.fa").read_text().split()[1::2]
    assembly = metabat_rs.read_assembly(dict(zip("abcde", [*records, records[2]], strict=True)))
    assert list(links_of(Reads(pieces / "r1.fa", pieces / "r2.fa"), assembly=assembly)) == [
        "a.end b.end PAIR"
    ]


def test_depth_then_bin_a_rerun_and_a_cohort_lose_no_link(cli, pieces, tmp_path):
    contigs, reads = pieces / "contigs.fa", f"s={pieces / 'r1.fa'},{pieces / 'r2.fa'}"
    direct = metabat_rs.bin_contigs(contigs, Reads.parse(reads))
    assert listed(direct.links, "hops") == {"a.end b.end PAIR": 0, "b.start d.start PAIR": 1}
    cli("depth", "--contigs", contigs, "--reads", reads, "-o", tmp_path / "d.tsv")
    direct.write(tmp_path / "out")
    for table in tmp_path / "d.tsv", tmp_path / "out/depth.tsv", tmp_path / "out/depth.tsv":
        again = metabat_rs.bin_contigs(contigs, table)
        assert listed(again.links) == listed(direct.links)
        again.write(tmp_path / "out" if table.parent.name == "out" else tmp_path / "other")
    sheet = tmp_path / "sheet.tsv"
    sheet.write_text(
        f"sample\tassembly\treads1\treads2\ns\t{contigs}\t{pieces / 'r1.fa'}\t{pieces / 'r2.fa'}\n"
    )
    cli("cohort", sheet, "-o", tmp_path / "cohort")
    [record] = (tmp_path / "cohort").glob("*/*/run.json")
    assert '"pair": 2' in record.read_text()


@pytest.fixture
def saved(tmp_path):
    coverage = metabat_rs.read_coverage(write(tmp_path / "x.bam", LENGTHS, random_pairs(1)))
    coverage.write(tmp_path / "d.tsv")
    return coverage, tmp_path / "d.tsv", tmp_path / "d.tsv.links"


def test_links_stay_with_a_table_that_is_compressed_linked_to_or_listed_with_them(saved, tmp_path):
    coverage, table, links = saved
    (tmp_path / "d.tsv.gz").write_bytes(gzip.compress(table.read_bytes().replace(b"\n", b"\r\n")))
    (tmp_path / "staged.tsv").symlink_to(table)
    for sources in [table], [tmp_path / "d.tsv.gz"], [tmp_path / "staged.tsv"], [table, links]:
        assert links_of(*sources) == listed(coverage.links)
    with pytest.raises(InputError, match="holds links; give their depth table"):
        links_of(links)


def test_the_links_of_another_table_are_not_used(saved):
    _, table, _ = saved
    table.write_text(table.read_text().replace("x.bam", "y.bam"))
    coverage = metabat_rs.read_coverage(table)
    assert coverage.links is None
    assert "saved with another table" in coverage.warnings[0]


def test_the_links_of_contigs_that_the_assembly_lacks_are_dropped(saved):
    coverage, table, _ = saved
    assembly = metabat_rs.read_assembly({name: "A" * LENGTHS[name] for name in "da"})
    kept = {
        key: reads for key, reads in listed(coverage.links).items() if "b." not in key and "c." not in key
    }
    assert links_of(table, assembly=assembly) == kept


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: text.rindex("\n", 0, -1)], "truncated or edited: it has 20 of 21 links"),
        (lambda text: text.replace("\tstart", "\tmiddle", 1), "line 4: expected start or end"),
        (lambda text: text.replace("pair\t", "pair\t-", 1), "line 4: the support"),
    ],
)
def test_a_damaged_file_of_links_is_refused(saved, damage, message):
    _, table, links = saved
    links.write_text(damage(links.read_text()))
    with pytest.raises(InputError, match=f"d.tsv.links: {message}"):
        links_of(table)


def test_a_new_table_removes_old_links_but_no_file_of_the_users(saved):
    coverage, table, links = saved
    plain = metabat_rs.read_coverage(np.ones(1), metabat_rs.read_assembly(["ACGT"]))
    plain.write(table)
    assert not links.exists()
    links.write_text("mine")
    plain.write(table)
    assert "does not start as a file of links" in metabat_rs.read_coverage(table).warnings[0]
    with pytest.raises(OutputError, match="not a file of links"):
        coverage.write(table)
    assert links.read_text() == "mine"
