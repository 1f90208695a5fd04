"""Cohorts: the sheet's checks, the plan, and whole runs on Snakemake."""

import contextlib
import csv
import gzip
import json
import os
import shutil
import socket
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
import pytest

import metabat_rs
from alignment_files import Read, write
from metabat_rs import DepthRules, InputError, Reads
from metabat_rs.cohort import changes, machine, running, tasks
from metabat_rs.cohort.plan import Plan, Settings
from metabat_rs.cohort.sheet import read_sheet
from strains import contigs_of, reads_of, write_fasta

HEADER = "sample\tassembly\treads\tgroup\n"
ODD_NAME = "1 C:a $(touch x) 'b' {c}"


@pytest.fixture
def folder(community, tmp_path):
    """Assemblies a.fa, b.fa and c.fa, whose contigs' names repeat, and reads s1.fq.gz to s3.fq.gz."""
    records = [record.partition("\n")[2] for record in community.contigs.read_text().split(">")[1:]]
    for name, genomes in {"a": (0, 1), "b": (1, 2), "c": (3,)}.items():
        chosen = [record for record, label in zip(records, community.labels, strict=True) if label in genomes]
        (tmp_path / f"{name}.fa").write_text("".join(f">k141_{n}\n{text}" for n, text in enumerate(chosen)))
    for number, (first, _) in enumerate(community.fastqs, 1):
        shutil.copy(first, tmp_path / f"s{number}.fq.gz")
    return tmp_path


def sheet(folder, text):
    (folder / "samples.tsv").write_text(text)
    return folder / "samples.tsv"


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_sheets_as_people_save_them(folder):
    expected = read_sheet(sheet(folder, HEADER + "x\ta.fa\ts1.fq.gz,s2.fq.gz\ny\t\ts3.fq.gz\n"))
    assert [len(group.members) for group in expected] == [2]
    for text in (
        'Our samples\r\n\r\nSample ID,Assembly,Reads\r\nx,a.fa,"s1.fq.gz,s2.fq.gz"\r\n,,\r\ny,NA,s3.fq.gz',
        f"\ufeffR2;R1;contigs;name\ns2.fq.gz; s1.fq.gz ;{folder}/a.fa;x\n;./s3.fq.gz;;y\n",
    ):
        assert read_sheet(sheet(folder, text)) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x\ta.fa\ts1.fq.gz\nx\tb.fa\ts2.fq.gz", "line 3: the sample name 'x' is already used on line 2"),
        ("x\ta.fa\ts1.fq.gz\tg\nx\t\ts2.fq.gz\th", "line 3: .* on line 2, in another group"),
        ("x\ta.fa\ts1.fq.gz,s2.fq.gz,s3.fq.gz", "line 2: .*each further lane a row of its own"),
        ("x-1\ta.fa\ts1.fq.gz\nX.1\tb.fa\ts2.fq.gz", r"line 3: 'X.1' and 'x-1' .* both name their bins"),
        ("x\ta.fa\ts1.fq.gz\ny\ta.fa\ts2.fq.gz\na\tb.fa\ts3.fq.gz", "line 4: .* both name their bins"),
        ("x\ta.fa\ts1.fq.gz\tg\ny\ta.fa\ts2.fq.gz\th", "line 3: .* belongs to one group"),
        ("x\ta.fa\ts1.fq.gz\ny\tb.fa\ts1.fq.gz", "line 3: .*s1.fq.gz is already used on line 2"),
        (
            "x\ta.fa\ts1.fq.gz\tgut\ny\tb.fa\ts2.fq.gz\tGut",
            "line 3: the groups 'Gut' and 'gut' look like one",
        ),
        ("x\ts1.fq.gz\ta.fa", "line 2: .*s1.fq.gz: is not FASTA"),
        ("x\t\ts1.fq.gz", "line 2: no sample in the group '' has an assembly"),
        ("x\tz.fa\ts1.fq.gz\n\tb.fa", r"3 problems\n.*z.fa: No such file.*\n.*give reads.*\n.*has no name"),
        ("", "has no samples"),
    ],
)
def test_mistakes_in_the_sheet(folder, rows, message):
    with pytest.raises(InputError, match=message):
        metabat_rs.bin_cohort(sheet(folder, HEADER + rows), folder / "out")
    assert not (folder / "out").exists()


def test_alignments_are_matched_to_assemblies_by_their_headers(folder, community):
    rows = f"sample\tassembly\treads\talignments\nx\t{community.contigs}\t\t{community.bams[0]}\n"
    [group] = read_sheet(sheet(folder, rows))
    assert list(group.members[0].alignments.values()) == community.bams[:1]
    with pytest.raises(InputError, match=r"line 2: no alignments against .*a\.fa"):
        read_sheet(sheet(folder, rows + "y\ta.fa\ts2.fq.gz\n"))


@pytest.mark.parametrize("suffix", ["bam", "sam", "cram"])
def test_names_with_spaces_in_a_header(tmp_path, suffix):
    (tmp_path / "a.fa").write_text(f">k1 flag=1\n{'A' * 500}\n")
    options = {"format_options": [b"no_ref=1"]} if suffix == "cram" else {}
    path = write(tmp_path / f"x.{suffix}", {"k1 flag=1": 500}, [Read("k1 flag=1", 5)], **options)
    [group] = read_sheet(sheet(tmp_path, f"sample\tassembly\tbam\nx\ta.fa\t{path.name}\n"))
    assert list(group.members[0].alignments.values()) == [path]


def test_an_htsget_ticket_is_not_followed(tmp_path):
    (tmp_path / "a.fa").write_text(">a\nACGT\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        urls = [{"url": f"http://127.0.0.1:{server.getsockname()[1]}/x"}]
        (tmp_path / "x.bam").write_text(json.dumps({"htsget": {"format": "BAM", "urls": urls}}))
        with pytest.raises(InputError, match=r"line 2: .*htsget ticket"):
            read_sheet(sheet(tmp_path, "sample\tassembly\tbam\nx\ta.fa\tx.bam\n"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("cgroups", "limits"),
    [
        ("0::/job/step", {"job/memory.max": 300e6, "job/step/memory.max": "max"}),
        ("0::/", {"memory.max": 300e6}),
        ("5:cpu:/x\n4:memory:/docker/a:b\n0::/", {"memory/memory.limit_in_bytes": 300e6}),
        ("4:memory:/job", {"memory/memory.limit_in_bytes": 2**63, "memory/job/memory.limit_in_bytes": 300e6}),
    ],
)
def test_the_cgroup_s_memory_limit(tmp_path, cgroups, limits):
    files = {
        f"sys/fs/cgroup/{name}": limit if limit == "max" else int(limit) for name, limit in limits.items()
    }
    assert machine.memory_mb(tmp_path) > 300
    for name, content in (files | {"proc/self/cgroup": cgroups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert machine.memory_mb(tmp_path) == 300


def test_local_jobs_are_planned_within_the_limit(folder, monkeypatch):
    seen = []
    monkeypatch.setattr(running, "memory_mb", lambda: 504)
    monkeypatch.setattr(running, "_run_snakemake", lambda *given: seen.extend(given) or 0)
    rows = "x\ta.fa\ts1.fq.gz\ny\tb.fa\ts2.fq.gz\nz\tc.fa\ts3.fq.gz\n"
    metabat_rs.bin_cohort(sheet(folder, HEADER + rows), folder / "out")
    plan, arguments = seen
    assert max(task["mem_mb"] for name, task in plan.pending.items() if name.startswith("depth.")) <= 504
    assert "--resources=mem_mb=504" in arguments


def test_files_may_appear_late(tmp_path):
    threading.Timer(0.2, (tmp_path / "late").touch).start()
    machine.wait_for([tmp_path / "late"])
    assert (tmp_path / "late").exists()
    for settings, is_ours in ("jobs: 2", True), ("latency-wait: 300", False):
        (tmp_path / "config.yaml").write_text(settings)
        assert ("--latency-wait=90" in running._placement(tmp_path, None, tmp_path, None, None)) == is_ours


def test_a_sample_that_kept_few_reads_is_not_ok(cli, folder):
    (folder / "poor.fq").write_text(f"@r\n{'AC' * 50}\n+\n{'I' * 100}\n" * 999 + "@own\n")
    with (folder / "poor.fq").open("a") as file:
        file.write(f"{''.join((folder / 'c.fa').read_text().split()[1:9])[:100]}\n+\n{'I' * 100}\n")
    command = ["cohort", sheet(folder, HEADER + "x\tc.fa\ts1.fq.gz\npoor\t\tpoor.fq\n"), "-o", folder / "out"]
    command.append("--no-catalogue")
    warning = "poor: only 0.1% of the reads match the assembly"
    assert warning in "".join(cli(*command).stderr.splitlines()[-4:])
    [row] = table(folder / "out/assemblies.tsv")
    assert row["status"] == "few_reads" and warning in row["warnings"]
    for name in "run.json", "report.html":
        assert warning in (folder / "out/assemblies/x" / name).read_text()

    # As version 0.1.0 wrote it.
    record = json.loads((path := folder / "out/assemblies/x/run.json").read_text())
    del record["warnings"]
    path.write_text(json.dumps(record))
    assert "poor: only 1 of 1,000 reads were kept" in cli(*command).stderr
    assert table(folder / "out/assemblies.tsv")[0]["status"] == "few_reads"


def test_another_marker_model_bins_again_from_the_same_depths(cli, folder):
    command = ["cohort", sheet(folder, HEADER + "x\tc.fa\ts1.fq.gz\n"), "-o", "out", "--no-catalogue"]
    cli(*command, cwd=folder)
    shutil.copy(Path(__file__).parents[1] / "rust/core/src/markers/model.bin", folder / "model.bin")
    done = cli(*command, cwd=folder, env={**os.environ, "METABAT_RS_MARKERS": "model.bin"})
    assert "0 depths in 0 jobs, and 1 binning" in done.stderr
    record = json.loads((folder / "out/assemblies/x/run.json").read_text())
    assert record["inputs"]["markers"]["path"] == str(folder / "model.bin")


def test_the_table_of_bins_joins_assemblies_with_and_without_newer_columns(cli, folder):
    command = [
        "cohort",
        sheet(folder, HEADER + "x\tc.fa\ts1.fq.gz\tg\ny\ta.fa\ts2.fq.gz\th\n"),
        "-o",
        folder / "out",
        "--no-catalogue",
    ]
    cli(*command)
    older = folder / "out/assemblies/y/bins.tsv"
    older.write_text(
        "".join("\t".join(line.split("\t")[:3]) + "\n" for line in older.read_text().splitlines())
    )
    cli(*command)
    assert {(row["assembly"], row["circular"]) for row in table(folder / "out/bins.tsv")} == {
        ("x", "0"),
        ("y", ""),
    }


@pytest.mark.parametrize(("memory_gb", "passes"), [(8, 1), (0.504, 2)])
def test_the_budget_sets_the_passes_over_a_sample(folder, memory_gb, passes):
    rows = "x\ta.fa\ts1.fq.gz\ny\tb.fa\ts2.fq.gz\nz\tc.fa\ts3.fq.gz\n"
    plan = Plan(folder / "out", Settings(DepthRules(), {}, memory_gb, 1))
    plan.add(*read_sheet(sheet(folder, HEADER + rows)))
    jobs = [task for name, task in plan.pending.items() if name.startswith("depth.x.")]
    assert len(jobs) == passes and sum(len(job["targets"]) for job in jobs) == 3
    assert max(job["mem_mb"] for job in jobs) <= 1e3 * memory_gb


def test_a_folder_of_the_user_s_is_left_alone(folder):
    (folder / "bins.tsv").write_text("mine")
    with pytest.raises(metabat_rs.OutputError, match="not part of a cohort"):
        metabat_rs.bin_cohort(sheet(folder, HEADER + "x\ta.fa\ts1.fq.gz"), folder)


def test_failure_resumption_and_growth(cli, folder, community):
    out, reads = folder / "my out", folder / "s 2 $x.fq.gz"
    whole = (folder / "s2.fq.gz").read_bytes()
    reads.write_bytes(whole[: len(whole) // 2])
    rows = (
        "sample\tassembly\treads\tgroup\talignments\n"
        f"{ODD_NAME}\ta.fa\ts1.fq.gz\t=g\ny\t\t{reads.name}\t=g\nz\t{community.contigs}\t\th\t{community.bams[0]}\n"
    )
    done = cli("cohort", sheet(folder, rows), "-o", out, status=1)
    assert "s 2 $x.fq.gz: line" in done.stderr and "1 of 2 assemblies" in done.stderr
    assert [row["status"] for row in table(out / "assemblies.tsv")] == ["failed", "ok"]
    assert {row["assembly"] for row in table(out / "bins.tsv")} == {"z"}
    assert "s 2 $x.fq.gz: line" in (out / "catalogue/report.html").read_text()
    assert [row["sample"] for row in table(out / "catalogue/samples.tsv")] == [ODD_NAME, "z"]
    assert {row["y"] for row in table(out / "catalogue/abundance.tsv")} == {"NA"}

    # The mended sample is new on a.fa, and the added one brings b.fa, on which all three are new.
    reads.write_bytes(whole)
    done = cli("cohort", sheet(folder, rows + "w\tb.fa\ts3.fq.gz\t=g\n"), "-o", out)
    assert "to do: 5 depths in 3 jobs, and 2 binnings" in done.stderr
    bins = table(out / "bins.tsv")
    assert (
        len({row["bin"] for row in bins}) == len(bins) == len(list(out.glob("assemblies/*/bins/*.fa"))) >= 8
    )
    assert {row["group"] for row in bins} == {"'=g", "h"}
    samples = [Reads(folder / f"s{n}.fq.gz", name=name) for n, name in enumerate((ODD_NAME, "y", "w"), 1)]
    metabat_rs.bin_contigs(folder / "b.fa", samples, name="w").write(folder / "alone")
    for name in "depth.tsv", "contig2bin.tsv":
        assert (out / "assemblies/w" / name).read_text() == (folder / "alone" / name).read_text()

    new = [row["bin"] for row in bins if row["assembly"] != "z"]
    assert [(row["bin"], row["change"]) for row in table(out / "changes.tsv")] == [(n, "new") for n in new]
    assert f"{len(new)} new, 0 changed" in done.stderr and "Building DAG" not in done.stderr
    assert "Building DAG" in (out / "work/snakemake.log").read_text()
    assert metabat_rs.build_catalogue(out, folder / "by hand", reads=samples).genomes.height == 6
    for name in "members.tsv", "abundance.tsv", "covered.tsv":
        with_reads = [{k: v for k, v in row.items() if k != "z"} for row in table(out / "catalogue" / name)]
        assert with_reads == table(folder / "by hand" / name)
    assert metabat_rs.export(out, folder / "next") == len(bins)

    again = cli("cohort", folder / "samples.tsv", "-o", out).stderr
    assert "to do: 0 depths in 0 jobs, and 0" in again and "judging" not in again and "6 genomes" in again
    assert not list(folder.rglob("x"))


def test_lanes_as_rows_or_as_lists(folder):
    for name in "s4.fq.gz", "long.fq.gz":
        shutil.copy(folder / "s1.fq.gz", folder / name)
    header = "sample\tassembly\tR1\tR2\tlong reads\n"
    rows = read_sheet(
        sheet(folder, header + "x\t\ts1.fq.gz\ts2.fq.gz\nx\ta.fa\ts3.fq.gz\ts4.fq.gz\tlong.fq.gz")
    )
    lists = sheet(folder, header + "x\ta.fa\ts1.fq.gz,s3.fq.gz\ts2.fq.gz;s4.fq.gz\tlong.fq.gz")
    assert read_sheet(lists) == rows and rows[0].targets[0].name == "x"
    [reads] = metabat_rs.reads_of_sheet(lists)
    names = [[Path(file.name).name[:-6] for file in lane if file] for lane in reads.lanes]
    assert names == [["s1", "s2"], ["s3", "s4"], ["long"]]


def run_tasks(plan, _):
    """In the place of Snakemake, which takes seconds to start."""
    names = sorted(plan.unsent, key=lambda name: name.startswith("bin."))
    plan.write()
    with contextlib.chdir(plan.work):
        for name in names:
            tasks.run_task(name, 1)
    return 0


def test_tables_circles_long_reads_and_options_for_files(folder, community, monkeypatch):
    monkeypatch.setattr(running, "_run_snakemake", run_tasks)
    genome = metabat_rs.invent_genome(400_000)
    write_fasta(folder / "closed.fa", [genome])
    (folder / "circles.txt").write_text("k141_0\n")
    for name, length in ("short", 150), ("long", 3000):
        (folder / name).write_bytes(reads_of(genome, 3, np.random.default_rng(1), length))
    rows = "sample,assembly,reads,long_reads,depth_table,circular\n"
    rows += f"x,closed.fa,short,long,,circles.txt\ny,{community.contigs},,,{community.depth}\n"
    out = folder / "out"
    result = metabat_rs.bin_cohort(sheet(folder, rows), out, gzip=True, report=False)
    assert not list(out.rglob("report.html")) and len(list(out.rglob("*_bin_*.fa.gz"))) == 2 * 7
    bins = table(out / "bins.tsv")
    assert (bins[0]["circular"], float(bins[0]["depth"])) == ("1", pytest.approx(6, rel=0.03))
    metabat_rs.bin_contigs(community.contigs, community.depth, name="y").write(folder / "alone")
    assert (out / "assemblies/y/abundance.tsv").read_text() == (folder / "alone/abundance.tsv").read_text()
    genomes = {
        row["genome"]: (row["circular"], row["samples"]) for row in table(out / "catalogue/genomes.tsv")
    }
    assert genomes.pop("x_bin_001") == ("1", "1") and set(genomes.values()) == {("0", "0")}
    assert any("not measured" in warning and warning.endswith(": y") for warning in result.warnings)
    for name in "abundance", "depth", "covered", "reads":
        measures = pd.read_csv(out / f"catalogue/{name}.tsv", sep="\t", index_col=0)
        assert measures["y"].isna().all() and measures["x"].notna().all()


def test_the_graph_of_the_sheet_gives_links(folder, monkeypatch):
    monkeypatch.setattr(running, "_run_snakemake", run_tasks)
    assembly = metabat_rs.read_assembly(folder / "c.fa")
    segments = [
        f"S\t{name}\t*\tLN:i:{size}\n" for name, size in zip(assembly.names, assembly.lengths, strict=True)
    ]
    path = sheet(folder, "sample,assembly,reads,graph\nx,c.fa,s1.fq.gz,c.gfa\n")
    for links in 1, 2:
        joins = [f"L\tk141_{n}\t+\tk141_{n + 1}\t+\t0M\n" for n in range(links)]
        (folder / "c.gfa").write_text("".join(segments + joins))
        result = metabat_rs.bin_cohort(path, folder / "out", catalogue=None)
        assert json.loads((result.folders["x"] / "run.json").read_text())["links"]["graph"] == links


def test_alignments_give_the_abundances_that_their_reads_give(folder, community, monkeypatch):
    monkeypatch.setattr(running, "_run_snakemake", run_tasks)
    shutil.copy(community.contigs, contigs := folder / "all.fa")
    with pysam.AlignmentFile(community.bams[0]) as file:
        header, records = file.header, list(file)
    mapped = [record for record in records if not record.is_unmapped]
    stranger = pysam.AlignedSegment.fromstring(f"s\t4\t*\t0\t0\t*\t*\t0\t0\t{'AC' * 50}\t*", header)
    secondary = pysam.AlignedSegment.fromstring(mapped[0].to_string(), header)
    secondary.is_secondary = True
    for name, mode, own in (
        ("whole.bam", "wb", [*records, secondary, stranger]),
        ("whole.cram", "wc", [stranger, *records]),
        ("whole.sam", "w", [stranger, *records[::-1]]),
        ("filtered.bam", "wb", mapped),
    ):
        with pysam.AlignmentFile(folder / name, mode, header=header, reference_filename=str(contigs)) as file:
            for record in own:
                file.write(record)
    rows = "sample\tassembly\treads\tbam\nreads\tall.fa\t{},{}\n".format(*community.fastqs[0])
    rows += "".join(
        f"{name}\t\t\t{name}\n" for name in ("whole.bam", "whole.cram", "whole.sam", "filtered.bam")
    )
    result = metabat_rs.bin_cohort(sheet(folder, rows), folder / "out")
    assert any("alignments of filtered.bam hold no unmapped" in warning for warning in result.warnings)
    reads = [int(row["reads"]) for row in table(folder / "out/catalogue/samples.tsv")]
    assert reads == [len(records), *[len(records) + 1] * 3, len(mapped)]
    for name in "abundance", "depth", "reads":
        found = pd.read_csv(folder / f"out/catalogue/{name}.tsv", sep="\t", index_col=0)
        assert list(found["whole.bam"]) == list(found["whole.cram"]) == list(found["whole.sam"])
        assert list(found["whole.bam"])[:6] == pytest.approx(list(found["reads"])[:6], rel=0.01)


def test_an_assembly_gets_the_samples_that_tell_its_genomes_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_run_snakemake", run_tasks)
    random, whole = np.random.default_rng(1), metabat_rs.invent_genome(900_000, markers=False)
    genomes = [whole[at : at + 300_000] for at in (0, 300_000, 600_000)]
    write_fasta(tmp_path / "a.fa", [one for genome in genomes for one in contigs_of(genome, 100, random)])
    depths = {
        "own": (8, 8, 8),
        "alike": (9, 9, 9),
        "first": (12, 0, 0),
        "faint": (0.3, 0, 0),
        "last": (0, 0, 12),
    }
    rows = HEADER
    for name, own in depths.items():
        strangers = b">x\n%s\n" % (b"AC" * 30) * 600_000 * (name == "last")
        (tmp_path / name).write_bytes(b"".join(map(reads_of, genomes, own, [random] * 3)) + strangers)
        rows += f"{name}\t{'a.fa' * (name == 'own')}\t{name}\n"

    def samples(out, rows, max_samples):
        found = metabat_rs.bin_cohort(sheet(tmp_path, rows), out, max_samples=max_samples)
        record = json.loads((found.folders["own"] / "run.json").read_text())
        return [sample["name"] for sample in record["inputs"]["samples"]]

    out = tmp_path / "out"
    assert "first" in samples(out, rows.rpartition("last\t\t")[0], 2)
    sketches = {path: path.stat().st_mtime_ns for path in (out / "work/sketches").iterdir()}
    assert samples(out, rows, 3) == ["own", "first", "last"]
    assert [(row["status"], row["warnings"]) for row in table(out / "assemblies.tsv")] == [("ok", "")]
    assert len(sketches) == 4 and all(path.stat().st_mtime_ns == made for path, made in sketches.items())
    assert len(list(out.glob("work/depths/*/*"))) == 3 and len(table(out / "catalogue/samples.tsv")) == 5
    # Bins that were made with every sample, as all were in version 0.1.0, are kept.
    assert samples(out, rows, 0) == samples(out, rows, 3) == list(depths)


def test_changes_between_two_binnings(tmp_path):
    for name, bins in (
        ("before", ["abc", "def", "gh", "ij", "kl"]),
        ("contig2bin.tsv", ["abc", "gh", "dex", "yz", "kl"]),
    ):
        (tmp_path / name).write_text("".join(f"{c}\tb{n}\n" for n, own in enumerate(bins) for c in own))
    assert [change[1:] for change in changes.compare("x", tmp_path / "before", tmp_path)] == [
        ("renamed", "b1", "b2", 0, 0),
        ("changed", "b2", "b1", 1, 1),
        ("new", "b3", "", 2, 0),
        ("gone", "", "b3", 0, 2),
    ]


SUBMIT = """
import subprocess, sys, os, signal, time, json
from pathlib import Path
# Runs a submission at once. The first one of the sample y is killed when its task has started.
*resources, script = sys.argv[1:]
here = Path(__file__).parent
with (here / "submitted").open("a") as log:
    print(json.dumps(resources), file=log)
job = subprocess.Popen(["sh", script], start_new_session=True, stdout=sys.stderr)
if "depth.y." in Path(script).read_text() and not (here / "killed").exists():
    while not list(Path("logs").glob("depth.y.*")):
        time.sleep(0.01)
    os.killpg(job.pid, signal.SIGKILL)
    (here / "killed").touch()
print("success" if job.wait() == 0 else "failed")
"""


def test_separate_submissions_with_one_killed(cli, folder):
    (folder / "submit.py").write_text(SUBMIT)
    (folder / "c.fa.gz").write_bytes(gzip.compress((folder / "c.fa").read_bytes()))
    settings = {
        "executor": "cluster-generic",
        "jobs": 2,
        "seconds-between-status-checks": 1,
        "cluster-generic-submit-cmd": f"{sys.executable} {folder}/submit.py {{threads}} {{resources.mem_mb}}",
        "cluster-generic-status-cmd": "echo",
    }
    (folder / "profile").mkdir()
    (folder / "profile/config.yaml").write_text(json.dumps(settings))
    path = sheet(folder, HEADER + "x\ta.fa\ts1.fq.gz\tg\ny\tc.fa.gz\ts2.fq.gz\th\n")
    command = ["cohort", path, "-o", "out", "--profile", "profile", "--job-threads", 2, "--no-catalogue"]
    assert "was stopped" in cli(*command, cwd=folder, status=1).stderr
    assert [row["status"] for row in table(folder / "out/assemblies.tsv")] == ["ok", "failed"]
    assert "to do: 1 depth in 1 job, and 1 binning" in cli(*command, cwd=folder).stderr
    assert {row["assembly"] for row in table(folder / "out/bins.tsv")} == {"x", "y"}
    submitted = list(map(json.loads, (folder / "submitted").read_text().splitlines()))
    assert len(submitted) == 5 and all(threads == "2" and int(mb) >= 500 for threads, mb in submitted)
