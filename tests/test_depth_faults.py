"""Truncated, corrupt and mismatched alignments never give a result."""

import gzip
import hashlib
import random
import resource
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pysam
import pytest

from alignment_files import END_MARKER_BYTES, Read, bgzf, random_reads, write
from metabat_rs import InputError, Reads, read_assembly, read_coverage

CONTIGS = {"a": 1000, "b": 2000}
HEADER = b"BAM\1" + struct.pack("<iii2si", 0, 1, 2, b"a", 1000)


@pytest.fixture(scope="module")
def bam(tmp_path_factory):
    return write(tmp_path_factory.mktemp("faults") / "good.bam", CONTIGS, random_reads(CONTIGS, 1500, seed=1))


@pytest.fixture
def refusal(tmp_path):
    """The cause that is given for some bytes, from a file or a pipe."""

    def read(content, assembly=None, piped=False):
        path = tmp_path / "bad.bam"
        path.write_bytes(content)
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
            name = f"/dev/fd/{cat.stdout.fileno()}" if piped else str(path)
            with pytest.raises(InputError) as caught:
                read_coverage(name, assembly, threads=3)
            cat.kill()
        file, _, cause = str(caught.value).partition(": ")
        assert file == name and "\n" not in cause
        return cause

    return read


def record(contig=0, cigar=100 << 4, bases=100, tags=b"NMC\0"):
    body = struct.pack("<iiBBHHHiiii2sI", contig, 5, 2, 60, 0, 1, 0, bases, -1, -1, 0, b"r", cigar)
    body += bytes(150) + tags
    return struct.pack("<i", len(body)) + body


@pytest.mark.parametrize("piped", [False, True])
def test_a_bam_cut_anywhere(bam, refusal, piped):
    whole = bam.read_bytes()
    first_block = struct.unpack_from("<H", whole, 16)[0] + 1
    for size in 5, 20, first_block, first_block + 9, len(whole) // 2, -END_MARKER_BYTES, -1:
        cause = refusal(whole[:size], piped=piped)
        assert cause.startswith("byte ") and "truncated" in cause


def test_a_flipped_bit(bam, refusal):
    content = bytearray(bam.read_bytes())
    content[len(content) // 2] ^= 4
    assert "corrupt" in refusal(content)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (HEADER[:-3], "header: truncated"),
        (HEADER[:8] + bytes(4), "header: no contigs"),
        (HEADER[:8] + b"\xff" * 4, "header: more contigs than the limit"),
        (HEADER[:12] + b"\xff" * 4, "header: contig 1 has a name over the limit"),
        (HEADER[:8] + struct.pack("<i", 2) + HEADER[12:] * 2, "header: the contig name a is used twice"),
        (HEADER + record() + record()[:-1], "record 2: truncated"),
        (HEADER + record() + HEADER, "record 2: corrupt: a second header"),
        (HEADER + struct.pack("<i", 2**31 - 1), "record 1: corrupt: it is longer than the limit of 256 MB"),
        (HEADER + record() * 9000 + record(contig=1), "record 9001: corrupt: its contig is not in"),
        (HEADER + record(bases=999), "record 1: corrupt: its fields are longer"),
        (HEADER + record(cigar=99 << 4), "record 1: corrupt: its CIGAR and its sequence differ"),
        (HEADER + record(cigar=1615), "record 1: corrupt: its CIGAR has an unknown operation"),
        (HEADER + record(tags=b"XXZno end"), "record 1: corrupt: a tag is malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_content_in_sound_blocks(refusal, data, cause):
    assert refusal(bgzf(data)).startswith(cause)


def test_random_damage_gives_an_error_or_sane_depths(bam, tmp_path):
    whole, draw, refused = gzip.decompress(bam.read_bytes()), random.Random(1), 0
    data = whole[: whole.index(b"r20\0") - 36]
    for _ in range(300):
        damaged = bytearray(data)
        for _ in range(4):
            damaged[draw.randrange(4, len(data))] = draw.choice([0, 1, 127, 128, 255])
        (tmp_path / "x.bam").write_bytes(bgzf(damaged))
        try:
            mean = read_coverage(tmp_path / "x.bam", threads=2).mean
            assert np.all((mean >= 0) & (mean <= 20))
        except InputError:
            refused += 1
    assert 0 < refused < 300


def test_bad_sam(refusal, tmp_path):
    text = write(tmp_path / "x.sam", CONTIGS, [Read("a", 5), Read("b", 5, tags={"NM": 12})]).read_bytes()
    assert refusal(text[:-60]).startswith("line 5: truncated or corrupt")
    assert "truncated" in refusal(text[:-2], piped=True)
    assert "contig c, which is not in the header" in refusal(text.replace(b"\tb\t", b"\tc\t"))
    assert "truncated" in refusal(bgzf(text)[:-END_MARKER_BYTES])
    assert "no contigs (@SQ lines)" in refusal(text[text.index(b"r0") :])


def test_well_known_mistakes_are_named(refusal, tmp_path):
    sam = write(tmp_path / "x.sam", CONTIGS, [Read("a", 5), Read("b", 5)]).read_bytes()
    paf = b"r1\t150\t0\t150\t+\ta\t1000\t5\t155\t150\t150\t60\ttp:A:P\n"
    log = b"[M::mm_idx_gen::0.003*1.2] collected minimizers\n"
    for content, cause in [
        (paf, "run minimap2 with -a"),
        (gzip.compress(paf), "run minimap2 with -a"),
        (b"r1\t+\ta\t5\tACGT\tIIII\t0\t\n", "run bowtie with -S"),
        (b"r1\t0\ta\t5\t60\t" + b"9M1I" * 20_000 + b"\t*\t0\t0\t*\t*\n", "samtools view without -h"),
        (log + sam, "mapper's log"),
        (sam + log, "line 6: the mapper's log is mixed"),
        (sam + sam, "line 6: a second header; join"),
        (b"@PG\tID:minimap2\n" + sam[sam.index(b"r0") :], "--split-prefix"),
        (sam.replace(b"SN:b", b"SN:a"), "the contig name a is used twice"),
        (b"BAI\1\2\0\0\0", "is the index"),
    ]:
        assert cause in refusal(content)
    assert "mapper's log" in refusal(sam + log, piped=True)
    with pytest.raises(InputError, match="give alignments without --reads"):
        read_coverage(Reads(tmp_path / "x.sam"), read_assembly(["ACGT"]))


def test_bad_cram(refusal, tmp_path):
    reference = tmp_path / "gone.fa"
    reference.write_text(f">a\n{'A' * 1000}\n")
    cram = write(tmp_path / "x.cram", {"a": 1000}, [Read("a", 5)], reference_filename=str(reference))
    reference.unlink()
    content = cram.read_bytes()
    assert "without the assembly" in refusal(content)
    assert "differs from the CRAM's reference" in refusal(content, read_assembly({"a": "C" * 1000}))
    assert "length" in refusal(content, read_assembly({"a": "A" * 1001}))
    assembly = read_assembly({"a": "A" * 1000})
    assert "truncated" in refusal(content[:-38], assembly)
    assert "truncated" in refusal(content[:-38], assembly, piped=True)
    assert "corrupt" in refusal(content[:-138] + b"?" * 100 + content[-38:], assembly)


@pytest.mark.parametrize(
    ("contigs", "cause"),
    [
        ({"a": 1000, "c": 2000}, "contig c is not in"),
        ({"a": 1000, "b": 2001}, "contig b has 2001 bases, but 2000 in"),
        ({"a": 1000}, "contig b of .*good.bam is missing"),
    ],
)
def test_files_of_different_assemblies(bam, tmp_path, contigs, cause):
    with pytest.raises(InputError, match=f"other.bam: header: {cause}"):
        read_coverage([bam, write(tmp_path / "other.bam", contigs, [])])


def test_another_assembly(bam, refusal):
    assert "contig a has 1000 bases, but 4 in" in refusal(bam.read_bytes(), read_assembly({"a": "ACGT"}))
    assert "it has a where contigs has x" in refusal(bam.read_bytes(), read_assembly({"x": "ACGT"}))


@pytest.mark.parametrize("content", [None, b"", b">a\nACGT\n", bgzf(HEADER)[:-1]])
def test_the_command_prints_one_line_and_keeps_the_earlier_table(cli, tmp_path, content):
    if content is not None:
        (tmp_path / "x.bam").write_bytes(content)
    (tmp_path / "depth.tsv").write_text("earlier")
    message = cli("depth", "x.bam", "-o", "depth.tsv", cwd=tmp_path, status=1).stderr
    assert message.startswith("metabat-rs: error: x.bam: ") and message.count("\n") == 1
    assert (tmp_path / "depth.tsv").read_text() == "earlier"


def test_the_table_cannot_replace_an_input(cli, bam):
    assert "one of the inputs" in cli("depth", bam, "-o", bam, status=1).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_huge_contigs_with_few_reads_fit_under_a_memory_cap(cli, tmp_path):
    contigs = {f"c{number}": 2**31 - 1 for number in range(50)}
    path = write(tmp_path / "x.bam", contigs, [Read(name, 500) for name in contigs] * 2)
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))}
    assert cli("depth", path, "-o", "-", "-t", 2, **capped).stdout.count("\t9.31323e-08\t") == 50


@pytest.mark.parametrize("suffix", [".bam", ".sam"])
def test_an_interrupt_ends_the_wait_for_a_stalled_pipe(tmp_path, suffix):
    path = write(tmp_path / f"x{suffix}", CONTIGS, [Read("a", 5)] * 12_000)
    if suffix == ".bam":
        with_stored_blocks = write(path, CONTIGS, [Read("a", 5)] * 12_000, format_options=[b"level=0"])
        assert with_stored_blocks.stat().st_size > 1 << 21
    command = [sys.executable, "-m", "metabat_rs", "depth", "-", "-o", tmp_path / "depth.tsv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(path.read_bytes())
        process.stdin.flush()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("prefix", ["", "file:"])
def test_a_crams_reference_is_never_fetched(refusal, tmp_path, monkeypatch, prefix):
    reference, cram = tmp_path / hashlib.md5(b"A" * 1000).hexdigest(), tmp_path / "x.cram"
    reference.write_text("A" * 1000)
    monkeypatch.setenv("REF_PATH", f"{tmp_path}/%s")
    monkeypatch.setenv("REF_CACHE", f"{tmp_path}/%s")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        location = {"UR": f"{prefix}{address}/a.fa", "M5": reference.name}
        header = {"SQ": [{"SN": "a", "LN": 1000, **location}]}
        write(cram, {}, [Read("a", 5)], header=header)
        with pysam.AlignmentFile(cram) as written:
            assert written.header["SQ"][0]["UR"] == location["UR"]
        reference.unlink()
        callers = []

        def hang_up():
            with suppress(OSError):
                while True:
                    connection, caller = server.accept()
                    callers.append(caller)
                    connection.close()

        threading.Thread(target=hang_up, daemon=True).start()
        monkeypatch.setenv("REF_PATH", f"{address}/%s")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert "without the assembly" in refusal(cram.read_bytes())
        assert not callers
