"""`benches/rebuild.py`, on small git repositories that are laid out like the public ones."""

import gzip
import hashlib
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

BENCHES = Path(__file__).parent.parent / "benches"
SOURCES = BENCHES / "datasets" / "sources"
# Stands in for `mash sketch` and `mash dist`. Genomes whose names begin alike are relatives.
MASH = f"""#!{sys.executable}
import sys
if sys.argv[1] == "sketch":
    print(*sys.argv[sys.argv.index("all") + 1 :], file=open("all.msh", "w"))
else:
    names = open("all.msh").read().split()
    for a in names:
        for b in names:
            print(a, b, 0 if a == b else 0.0712345 if a[:4] == b[:4] else 1, 0, "1/5000", sep="\\t")
"""
KINDS = {"coli1": "isolate", "coli2": "isolate", "subtilis": "isolate", "lambda": "phage"}
MEDIANS = "\tMAG01_1\tMAG01_2\tMAG02_1\nERR1\t1\t2\t3\nERR2\t40\t50\t60\n"


def letters(seed, length):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def fasta(records):
    return "".join(f">{header}\n{text[:70]}\n{text[70:]}\n" for header, text in records.items()).encode()


def read_fasta(path):
    lines = path.read_text().split()
    return {name[1:]: text for name, text in zip(lines[::2], lines[1::2], strict=True)}


def read_rows(path):
    return [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("#")]


def write_rows(path, header, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in [header.split(), *rows]))


def repository(folder, files):
    """Return the commit that has the files. A later one deletes them."""

    def git(*words):
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *settings, *words], cwd=folder, text=True).strip()

    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "Add"], ["rm", "-qr", "."]:
        git(*words)
    git("commit", "-qm", "Delete")
    return git("rev-parse", "HEAD~")


def publish_genomes(mirrors, sources):
    genomes = {name: [letters(name, 60_000), letters(name * 2, 5000) + "NNN"] for name in KINDS}
    paths = {name: f"db/{name}:1.fna" + ".gz" * (number % 2) for number, name in enumerate(KINDS)}
    files = {
        paths[name]: fasta({"one chromosome": one.lower(), "two a->b": two.replace("NNN", "RYn")})
        for name, (one, two) in genomes.items()
    }
    commit = repository(mirrors / "lab+genomes", files)
    sums = {name: hashlib.sha256("\n".join(own).encode()).hexdigest()[:12] for name, own in genomes.items()}
    rows = [[name, kind, "lab/genomes", commit, paths[name], sums[name]] for name, kind in KINDS.items()]
    write_rows(sources / "genomes.tsv", "id kind source_repo source_commit source_path checksum", rows)
    return genomes


def publish_bins(mirrors, sources):
    files = {
        "salt/a.fa": fasta({"NODE_1_cov_9.6": letters(1, 3000), "NODE_2_cov_1": letters(2, 999)}),
        "salt/b.fa": fasta({"NODE_3_cov_19.2": letters(3, 4000)}),
        "salt/large.fa": fasta({"NODE_4_cov_5": "A" * (4 << 20)}),
        "reactor/c.fa": fasta({"ctg1 sample_depths=1.5,2": letters(4, 9000)}),
        "cpr/d.fna.gz": fasta({"scaffold": letters(5, 9000)}),
    }
    commit = repository(mirrors / "lab+bins", files)
    studies = {"halite": r"salt/(.+)\.fa", "sludge": r"reactor/(.+)\.fa", "cpr": r"cpr/(.+)\.fna\.gz"}
    rows = [[name, "lab/bins", commit, pattern] for name, pattern in studies.items()]
    write_rows(sources / "published.tsv", "name repo commit bins", rows)


def publish_mouse_gut(mirrors, sources):
    files = {
        "medians.tsv": MEDIANS.encode(),
        "MAG01.fasta.gz": fasta({"MAG01_2": letters(6, 8002), "MAG01_1": letters(7, 8001)}),
        "MAG02.fasta.gz": fasta({"MAG02_1": letters(8, 8003)}),
    }
    commit = repository(mirrors / "lab+mouse", files)
    rows = [["lab/mouse", commit, path] for path in files]
    write_rows(sources / "mouse-gut.tsv", "source_repo source_commit source_path", rows)


def rebuild(folder, *options, status=0):
    command = [sys.executable, "-B", BENCHES / "rebuild.py", "data", "--work", ".", "--sources", "sources"]
    environment = {**os.environ, "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([*command, *options], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    mirrors, sources, mash = folder / "mirrors", folder / "sources", folder / "bin" / "mash"
    sources.mkdir()
    mash.parent.mkdir()
    mash.write_text(MASH)
    mash.chmod(0o755)
    publish_bins(mirrors, sources)
    publish_mouse_gut(mirrors, sources)
    write_rows(sources / "sets.tsv", "set checksum", [])
    return SimpleNamespace(folder=folder, genomes=publish_genomes(mirrors, sources))


@pytest.fixture
def fresh(public, tmp_path):
    return shutil.copytree(public.folder, tmp_path / "work")


@pytest.fixture(scope="module")
def rebuilt(public, tmp_path_factory):
    folder = shutil.copytree(public.folder, tmp_path_factory.mktemp("rebuilt") / "work")
    done = rebuild(folder, "--sets", "infant-gut", "mouse-gut", "halite", "sludge", "strains", "crowd")
    return SimpleNamespace(data=folder / "data", sets=folder / "sets", messages=done.stderr)


def test_genomes_are_read_at_their_commit_and_measured(rebuilt):
    assert "genomes: 4 of 4 as recorded" in rebuilt.messages
    header, *rows = read_rows(rebuilt.data / "genomes/genomes.tsv")
    assert header[-2:] == ["total_bp", "n_contigs"] and [row[-2:] for row in rows] == [["65003", "2"]] * 4
    assert read_rows(rebuilt.data / "genomes/distances.tsv")[1:] == [["coli1", "coli2", "0.07123"]]


def test_published_bins_become_a_set_without_short_contigs_and_large_files(rebuilt):
    assert read_fasta(rebuilt.sets / "halite/contigs.fa") == {"c0": letters(3, 4000), "c1": letters(1, 3000)}
    assert read_rows(rebuilt.sets / "halite/truth.tsv") == [["c0", "b", "4000"], ["c1", "a", "3000"]]
    assert [row[3] for row in read_rows(rebuilt.sets / "halite/depth.tsv")] == ["s1", "30", "15"]
    assert read_rows(rebuilt.sets / "sludge/depth.tsv")[1] == ["c0", "9000", "3.5", "1.5", "1.5", "2", "2"]


def test_each_contig_of_the_mouse_gut_keeps_its_bin_and_its_depths(rebuilt):
    folder = rebuilt.sets / "mouse-gut"
    contigs, (header, *depths) = read_fasta(folder / "contigs.fa"), read_rows(folder / "depth.tsv")
    bins = {contig: genome for contig, genome, _ in read_rows(folder / "truth.tsv")}
    assert header[3::2] == ["ERR1", "ERR2"]
    assert {contigs[row[0]]: (bins[row[0]], *row[3::2]) for row in depths} == {
        letters(7, 8001): ("MAG01", "1", "40"),
        letters(6, 8002): ("MAG01", "2", "50"),
        letters(8, 8003): ("MAG02", "3", "60"),
    }


def test_simulated_contigs_come_from_the_genomes_that_label_them(public, rebuilt):
    contigs, truth = (
        read_fasta(rebuilt.sets / "strains/contigs.fa"),
        read_rows(rebuilt.sets / "strains/truth.tsv"),
    )
    sources = {contig: genome.partition("_copy")[0] for contig, genome, _ in truth}
    assert set(sources.values()) == {"coli1", "coli2"}
    assert all(text in "|".join(public.genomes[sources[name]]) for name, text in contigs.items())


def test_the_crowd_has_the_isolates_and_the_published_bins(rebuilt):
    genomes = {genome for _, genome, _ in read_rows(rebuilt.sets / "crowd/truth.tsv")}
    assert {"coli1", "subtilis", "sludge_c", "cpr_d", "mouse_MAG01"} <= genomes and "lambda" not in genomes


def test_a_set_that_cannot_be_rebuilt_is_left_out_with_a_note(rebuilt):
    assert "lacks infant-gut" in rebuilt.messages and not (rebuilt.sets / "infant-gut").exists()


def test_what_differs_from_its_checksum_is_named(rebuilt, fresh):
    digests = (hashlib.sha256(path.read_bytes()).digest() for path in sorted(rebuilt.sets.glob("strains/*")))
    recorded = [["strains", hashlib.sha256(b"".join(digests)).hexdigest()[:12]], ["halite", "0"]]
    write_rows(fresh / "sources/sets.tsv", "set checksum", recorded)
    listing = fresh / "sources/genomes.tsv"
    listing.write_text(listing.read_text().replace("db/lambda:1.fna.gz", "db/coli1:1.fna"))
    messages = rebuild(fresh, "--sets", "strains", "halite", status=1).stderr
    assert "strains: as recorded" in messages and messages.endswith(": lambda, halite\n")


def test_a_missing_repository_gets_its_clone_command(fresh):
    shutil.rmtree(fresh / "mirrors/lab+mouse")
    (command,) = rebuild(fresh, status=1).stdout.splitlines()
    assert (
        command.startswith("git clone --bare https://github.com/lab/mouse ")
        and "mirrors/lab+mouse" in command
    )
    assert not (fresh / "data").exists()


def test_a_missing_file_is_named_and_leaves_no_finished_folder(fresh):
    listing = fresh / "sources/genomes.tsv"
    listing.write_text(listing.read_text().replace("db/subtilis", "db/gone"))
    assert "db/gone:1.fna" in rebuild(fresh, status=1).stderr and not (fresh / "data/genomes").exists()


def test_the_manual_credits_every_listed_repository():
    page = (BENCHES.parent / "docs" / "datasets.md").read_text()
    for name in "genomes.tsv", "mouse-gut.tsv", "published.tsv":
        header, *rows = read_rows(SOURCES / name)
        column = next(index for index, heading in enumerate(header) if heading.endswith("repo"))
        assert {row[column] for row in rows if row[column] not in page} == set()
