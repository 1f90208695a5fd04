"""No command destroys a file of sequences or alignments."""

import bz2
import gzip
import lzma
import shutil
import tarfile

import numpy as np
import pysam
import pytest

import metabat_rs
from binnings import binning_of, letters, snapshot
from metabat_rs import InputError, OutputError

FASTA = b">a\nACGT\n"
FASTQ = b"@read\n%s\n+\n%s\n" % (letters(3000), b"I" * 3000)
SAM = b"@HD\tVN:1.6\n@SQ\tSN:a\tLN:4\n"


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("FASTA", b"\xef\xbb\xbf\r\n" + FASTA),
        ("FASTA", lzma.compress(FASTA)),
        ("FASTQ", bz2.compress(b"@read 1\nACGT\n+\nIIII\n")),
        ("FASTQ", gzip.compress(b"@long\n%s\n+\n%s\n" % (letters(9000), b"I" * 9000), mtime=0)),
        ("SAM", SAM),
        ("SAM", b"read\t0\ta\t1\t60\t4M\t*\t0\t0\tACGT\tIIII\n"),
        ("CRAM", b"CRAM\3\0" + bytes(20)),
        ("FASTA", b"# by hand\n;old\n;remarks\n" + FASTA),
        ("damaged or unreadable", gzip.compress(FASTQ)[:300]),
        ("damaged or unreadable", bz2.compress(FASTQ)[:300]),
        ("twice compressed", gzip.compress(gzip.compress(FASTQ))),
        ("tar", gzip.compress(tarfile.TarInfo("reads.fq").tobuf())),
        ("zip", b"PK\3\4" + bytes(26) + b"reads.fq"),
        ("raw sequencing", b"NCBI.sra" + bytes(20)),
        ("GenBank or EMBL", b"LOCUS       a     4 bp    DNA\n"),
        ("PAF", b"read\t4\t0\t4\t+\ta\t4\t0\t4\t4\t4\t60\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_content_decides(tmp_path, kind, content):
    (tmp_path / "out.tsv").write_bytes(content)
    with pytest.raises(OutputError, match=f"out.tsv: it is a {kind} file"):
        binning_of([100], [0]).bins.write(tmp_path / "out.tsv")
    assert snapshot(tmp_path) == {"out.tsv": content}


@pytest.mark.parametrize(
    "line",
    [
        "depth -o kept absent.bam",
        "assess -o kept absent.fa",
        "fit -o kept absent.fa absent2.fa",
        "jgi_summarize_bam_contig_depths --outputDepth kept absent.bam",
        "metabat2 -i absent.fa --saveCls -o kept",
        "metabat1 -i absent.fa -o bin",
    ],
)
def test_a_bam_file_is_refused_before_any_input_is_read(cli, tmp_path, line):
    pysam.AlignmentFile(
        tmp_path / "kept", "wb", text=SAM.decode(), reference_names=["a"], reference_lengths=[4]
    ).close()
    (tmp_path / "bin.1.fa").symlink_to("kept")
    before = snapshot(tmp_path)
    assert "it is a BAM file" in cli(*line.split(), status=1, cwd=tmp_path).stderr
    assert snapshot(tmp_path) == before


def test_compressed_tables_and_arrays_are_replaced(tmp_path):
    np.savez(tmp_path / "old.npz", counts=[1])
    (tmp_path / "old.gz").write_bytes(gzip.compress(b"bin\tsize\n"))
    for path in tmp_path / "old.npz", tmp_path / "old.gz":
        binning_of([100], [0]).bins.write(path)
        assert path.read_text().count("\n") == 2


def test_write_fasta_spares_its_source_and_other_formats(tmp_path):
    (tmp_path / "in.fa").write_bytes(FASTA)
    (tmp_path / "reads.sam").write_bytes(SAM)
    assembly, before = metabat_rs.read_assembly(tmp_path / "in.fa"), snapshot(tmp_path)
    for name, message in ("in.fa", "one of the inputs"), ("reads.sam", "a SAM file"):
        with pytest.raises(OutputError, match=message):
            assembly.write_fasta([0], [tmp_path / name])
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("edited", [b">a\nTGCA\n", b">a\nacgt\n", b">b\nACGT\n", FASTA + b">b\nA\n", b""])
def test_an_assembly_edited_between_the_passes_is_refused(tmp_path, edited):
    (tmp_path / "in.fa").write_bytes(FASTA)
    (tmp_path / "old.fa").write_bytes(FASTA)
    assembly = metabat_rs.read_assembly(tmp_path / "in.fa")
    (tmp_path / "in.fa").write_bytes(edited)
    with pytest.raises(InputError, match="has changed since it was binned"):
        assembly.write_fasta([0], [tmp_path / "old.fa", tmp_path / "new.fa"])
    assert snapshot(tmp_path) == {"in.fa": edited, "old.fa": FASTA}


def test_the_drop_in_removes_only_what_a_binner_wrote(cli, community, tmp_path):
    call = ["metabat2", "-i", community.contigs, "-a", community.depth, "-o"]
    cli(*call, tmp_path / "first/asm")
    # Without their attributes, the copies are like the bins of MetaBAT itself.
    out = shutil.copytree(tmp_path / "first", tmp_path / "out", copy_function=shutil.copyfile)
    shutil.copy2(tmp_path / "first/asm.1.fa", out / "asm.2021.fa")
    (out / "asm.7.fa").write_bytes(b">mine\n" + (letters(60) + b"\n") * 5000)
    (out / "asm.unbinned.fa").write_bytes(FASTA)
    log = cli(*call, out / "asm", "-s", 10**9).stderr
    assert set(snapshot(out)) == {"asm.2021.fa", "asm.7.fa", "asm.unbinned.fa"}
    assert f"removing {out}/asm.6.fa" in log and "asm.7.fa is left as it is" in log

    (out / "asm.7.fa").rename(out / "asm.1.fa")
    before = snapshot(out)
    assert "not known to be a binner's" in cli(*call, out / "asm", status=1).stderr
    assert snapshot(out) == before
