"""FASTA as users have it, compression, pipes and limits."""

import bz2
import gzip
import lzma
import random
import resource
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest

from metabat_rs import InputError, read_assembly, read_coverage

SEQUENCES = {f"c{n}": "".join(random.Random(n).choices("ACGT", k=300 + n)) for n in range(20)}
FASTA = "".join(
    f">{name}\n{letters[:150]}\n{letters[150:]}\n" for name, letters in SEQUENCES.items()
).encode()
TABLE = "".join(f"{name}\t{row}.5\n" for row, name in enumerate(SEQUENCES)).encode()


def bgzf_block(data):
    packed = zlib.compress(data, wbits=-15)
    head = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
    return head + packed + struct.pack("<II", zlib.crc32(data), len(data))


def zstd_frame(data):
    """One stored block, as RFC 8878 lays it out; Python has no zstd before 3.14."""
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + struct.pack("<I", len(data))
        + (len(data) << 3 | 1).to_bytes(3, "little")
        + data
    )


PACKERS = {
    "gzip": gzip.compress,
    "bgzip": lambda data: bgzf_block(data[:50]) + bgzf_block(data[50:]) + bgzf_block(b""),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstd_frame,
    "pzstd": lambda data: struct.pack("<III", 0x184D2A50, 4, len(zstd_frame(data))) + zstd_frame(data),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="input"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def assert_is_the_assembly(path):
    assembly = read_assembly(path, tnf=True)
    assert assembly.names == list(SEQUENCES)
    assert np.array_equal(assembly.tnf, read_assembly(SEQUENCES, tnf=True).tnf)
    return assembly


@pytest.mark.parametrize("packer", PACKERS)
def test_compressed_input_is_read_to_its_last_stream(saved, packer):
    pack = PACKERS[packer]
    assert_is_the_assembly(saved(pack(FASTA)))
    assert_is_the_assembly(saved(pack(FASTA[:1001]) + pack(b"") + pack(FASTA[1001:])))
    coverage = read_coverage(saved(pack(TABLE[:61]) + pack(TABLE[61:])))
    assert coverage.mean.ravel().tolist() == [row + 0.5 for row in range(20)]


@pytest.mark.parametrize("packer", PACKERS)
def test_cut_or_extended_compressed_input_is_never_a_result(saved, packer):
    for read, content in (read_assembly, FASTA), (read_coverage, TABLE):
        packed = PACKERS[packer](content)
        ends = [1, 3, len(packed) - 28, len(packed) - 1, *random.Random(1).sample(range(13, len(packed)), 25)]
        for broken in [*(packed[:end] for end in ends), packed + b"stray text, well past the end"]:
            with pytest.raises(InputError, match="input: "):
                read(saved(broken))


def test_a_flipped_bit_is_found(saved):
    packed = bytearray(gzip.compress(FASTA, 0))
    packed[packed.index(b"ACGT")] ^= ord("A") ^ ord("C")
    with pytest.raises(InputError, match="truncated or corrupt"):
        read_assembly(saved(packed))


def test_fasta_and_tables_come_through_pipes(saved, tmp_path):
    script = 'cat "$2" | "$0" -m metabat_rs depth - <(cat "$2") --contigs <(cat "$1") -o -'
    files = saved(lzma.compress(FASTA)), saved(gzip.compress(TABLE), "table")
    done = subprocess.run(["bash", "-c", script, sys.executable, *files], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1].split("\t")[:4] == ["c19", "319", "39", "19.5"], done.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + FASTA.replace(b"\n", b"\r\n"),
        FASTA.replace(b"\n", b"\r"),
        FASTA.decode().encode("utf-16"),
        FASTA.lower(),
        FASTA.rstrip(),
        b"\n" + FASTA.replace(b"\n", b" \t\n\n"),
        FASTA.replace(b">c1\n", b">c1 caf\xe9 > 5\n").replace(b">c2\n", b"> c2\tflag=1\n"),
    ],
    ids=["windows", "old mac", "utf-16", "lower case", "no last line end", "blanks", "descriptions"],
)
def test_fasta_reads_the_same_however_it_was_saved(saved, content, tmp_path):
    assembly = assert_is_the_assembly(saved(content))
    assembly.write_fasta(np.zeros(20), [tmp_path / "out.fa"], descriptions=False)
    assert (tmp_path / "out.fa").read_bytes() == (FASTA.lower() if content.islower() else FASTA)


def test_ambiguous_letters_count_towards_length_and_blank_records_are_reported(saved, caplog):
    assembly = read_assembly(saved(b">a\nACGTRYKMSWBDHVN-\n>empty\n>n\nNNNN\n>b\nAC\n"))
    assert (assembly.lengths.tolist(), assembly.known_bases.tolist()) == ([16, 0, 4, 2], [4, 0, 0, 2])
    assert "2 contigs are empty or all N, such as empty" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b">a one\nAC\n>a two\nAC\n", "record 2: the contig name a is used twice"),
        (b">a\nAC\nA7\n", r"line 3: '7' is not a base \(contig a\)"),
        (b">a\nAC>b\nAC\n", "line 2: a header starts within a line"),
        (b">a\nAC\n>\nAC\n", "line 3: the header has no name"),
        (b">k141_1 flag=1 multi=2.0000 len=9\nACGT", "line 2: truncated: the file ends after 4 of 9 bases"),
        (b">p\n" + b"MKLVIEFPQRSTAG" * 5 + b"\n", "protein"),
        (b"@read\nACGT\n+\nIIII\n", "FASTQ"),
        (TABLE, "line 1: not FASTA"),
    ],
)
def test_bad_fasta_is_refused_with_its_place(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_assembly(saved(content))


@pytest.mark.parametrize("seed", range(3))
def test_random_fasta_of_many_chunks_agrees_with_python(saved, seed):
    chance = random.Random(seed)
    pool = "".join(chance.choices("ACGTacgtNr", k=5000)) * 300
    records = [pool[n : n + int(10 ** chance.uniform(0, 4.5))] for n in range(600)] + [pool, ""]
    chance.shuffle(records)
    line_end, width = ("\n", "\r\n", "\r")[seed], (60, 1 << 30, 1001)[seed]
    lines = [
        line
        for n, letters in enumerate(records)
        for line in (f">c{n} x>y", *(letters[at : at + width] for at in range(0, len(letters), width)))
    ]
    assembly = read_assembly(saved(line_end.join(lines).encode()), threads=3)
    assert assembly.lengths.tolist() == list(map(len, records))
    assert assembly.gc_bases.tolist() == [sum(map(letters.count, "GCgc")) for letters in records]


def test_mangled_input_is_read_or_refused_but_never_crashes(saved):
    chance, outcomes = random.Random(1), set()
    table = b"contigName\tcontigLen\ttotalAvgDepth\ts\ts-var\na\t100\t1.5\t1.5\t2\nb\t200\t3\t3\t4\n"
    for read, content in [(read_assembly, FASTA[:700]), (read_coverage, table)] * 300:
        mangled = bytearray(content)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(mangled))
            mangled[at : at + chance.randrange(4)] = chance.choices(
                b'\t\n\r ,;">#.0\xff\0', k=chance.randrange(3)
            )
        try:
            outcomes.add(type(read(saved(mangled), threads=1)).__name__)
        except InputError as error:
            outcomes.add(len(str(error).splitlines()))
    assert outcomes == {"Assembly", "Coverage", 1}


def endless(start, filler):
    """Two gigabytes of text in a few megabytes."""
    return gzip.compress(start) + gzip.compress(filler * ((1 << 22) // len(filler))) * 512


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("is_fasta", "start", "filler", "message"),
    [
        (True, b">", b"a", "header is longer than the limit"),
        (True, b">a\n", b"A", "does not fit in memory"),
        (True, b"", b">" + b"a" * 500 + b"\n", "contigs do not fit in memory"),
        (True, b"", b"\0", "not FASTA"),
        (False, b"c1\t", b"1", "longer than the limit of 16 MB"),
        (False, b"", b"c" + b"\t1" * 300_000 + b"\n", "more samples than the limit"),
        (False, b"", b"c" + b"\t1" * 5000 + b"\n", "does not fit in memory"),
    ],
    ids=["header", "record", "contigs", "zeros", "line", "samples", "table"],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(cli, saved, is_fasta, start, filler, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))

    huge, earlier = saved(endless(start, filler)), saved(b"earlier", "out.tsv")
    inputs = [saved(TABLE, "table"), "--contigs", huge] if is_fasta else [huge]
    done = cli("depth", *inputs, "-t", 1, "-o", earlier, status=1, preexec_fn=cap)
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("reading ")]
    assert message in line
    assert earlier.read_bytes() == b"earlier"
