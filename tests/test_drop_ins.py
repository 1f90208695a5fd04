"""The stand-ins for MetaBAT's commands, called as pipelines call the originals."""

import gzip
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

import metabat_rs
from metabat_rs.cli import main

REJECTS = {"bin.unbinned.fa", "bin.tooShort.fa", "bin.lowDepth.fa"}


def records(path):
    parts = (record.partition("\n") for record in Path(path).read_text().split(">")[1:])
    return {header: body.replace("\n", "") for header, _, body in parts}


def bins(folder, pattern=r"bin\.\d+\.fa"):
    return sorted(path for path in Path(folder).iterdir() if re.fullmatch(pattern, path.name))


def listing(folder):
    return {path.name for path in Path(folder).iterdir()}


def membership(path):
    return dict(line.split("\t") for line in Path(path).read_text().splitlines())


@pytest.fixture(scope="module")
def inputs(community, tmp_path_factory):
    """The community with descriptions, and with contigs that are short, blank or in no table."""
    folder = tmp_path_factory.mktemp("inputs")
    contigs = records(community.contigs)
    longest = max(contigs.values(), key=len)
    contigs |= {"tiny": longest[:500], "blank": "N" * 3000, "unlisted": longest[:3000].lower()}
    (folder / "contigs.fa").write_text("".join(f">{name} a note\n{text}\n" for name, text in contigs.items()))
    (folder / "depth.txt").write_text(community.depth.read_text() + "blank\t3000\t15" + "\t5" * 6 + "\n")
    return folder


@pytest.fixture(autouse=True)
def workplace(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def call(capsys, caplog):
    """Run a command line in this process, and return its output and its messages."""

    def call(line, status=0):
        caplog.clear()
        returned = main(line.split())
        out, err = capsys.readouterr()
        assert returned == status, err
        return out, caplog.text + err

    return call


@pytest.fixture(scope="module")
def shell(cli, tmp_path_factory):
    """Run a script with the shims first on PATH."""
    folder = tmp_path_factory.mktemp("shims") / "it's here"
    cli("shims", folder)

    def shell(script, *arguments):
        environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
        command = ["bash", "-ec", script, "-", *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return shell


def test_nf_core_mag(call, shell):
    Path("contigs.fa.gz").write_bytes(gzip.compress(Path("contigs.fa").read_bytes(), 1))
    out, _ = call(
        "metabat2 -m 1500 --unbinned --seed 1 -i contigs.fa.gz -a depth.txt -t 2 --saveCls -o o/bin"
    )
    found = bins("o")
    assert len(found) >= 4
    assert listing("o") == {"bin", *REJECTS, *(f"bin.{n + 1}.fa" for n in range(len(found)))}
    written = [item for path in Path("o").glob("*.fa") for item in records(path).items()]
    assert sorted(written) == sorted((name.split()[0], text) for name, text in records("contigs.fa").items())
    assert {"blank", "unlisted"} <= set(records("o/bin.unbinned.fa"))
    assert "tiny" in records("o/bin.tooShort.fa")
    assert max(map(len, found[0].read_text().splitlines())) == 60
    numbers = {name: path.name.split(".")[1] for path in found for name in records(path)}
    assert membership("o/bin") == numbers | dict.fromkeys(records("o/bin.unbinned.fa"), "0")
    bases = sum(len(text) for path in found for text in records(path).values())
    assert out.startswith("MetaBAT 2 (")
    assert out.splitlines()[-1] == f"{len(found)} bins ({bases} bases in total) formed."
    version = re.search(r".*:(\d+\.\d+)", shell("metabat2 --help 2>&1").splitlines()[1])[1]
    assert metabat_rs.__version__.startswith(version)


def test_metawrap(call, shell, community):
    shell('jgi_summarize_bam_contig_depths --outputDepth with.txt "$@"', *community.bams)
    shell(
        'jgi_summarize_bam_contig_depths --outputDepth without.txt --noIntraDepthVariance "$@"',
        *community.bams,
    )
    header = Path("without.txt").read_text().splitlines()[0].split("\t")
    assert header[2:] == ["totalAvgDepth", *(bam.name for bam in community.bams)]
    call("metabat2 -i contigs.fa -a with.txt -o two/bin -m 1500 -t 1 --unbinned")
    assert bins("two")
    out, _ = call(
        "metabat1 -i contigs.fa -a with.txt -o one/bin -m 1500 -t 1 "
        "--minContigByCorr 1000 --unbinned --superspecific"
    )
    assert "very-specific" in out
    assert out.splitlines()[-1] == f"Number of clusters formed: {len(bins('one'))}"
    assert listing("one") & REJECTS == {"bin.unbinned.fa"}
    assert sum(len(records(path)) for path in Path("one").iterdir()) == len(records("contigs.fa"))


@pytest.mark.parametrize("preset", ["--specific", "--superspecific", "--sensitive", "--supersensitive"])
def test_aviary_with_metabat1(call, preset):
    _, messages = call(
        f"metabat1 -t 64 -m 1500 -s 200000 --seed 89 {preset} -i contigs.fa -a depth.txt -o o/bin"
    )
    assert bins("o")
    assert ("--supersensitive has no counterpart" in messages) == (preset == "--supersensitive")


def test_aviary_calls_the_name_metabat(shell):
    shell("metabat -t 2 -m 1500 -s 200000 --seed 89 -i contigs.fa -a depth.txt -o o/bin")
    shell("metabat --seed 89 --unbinned -m 1500 -l -i contigs.fa -a depth.txt -o l/bin")
    assert bins("o")
    assert [path.read_text().split() for path in bins("l", r"bin\.\d+")] == [
        list(records(p)) for p in bins("o")
    ]
    assert "tiny" in Path("l/bin.tooShort").read_text().split()


def test_atlas(call, shell, community):
    shell('jgi_summarize_bam_contig_depths --percentIdentity 95.0 --outputDepth d.txt "$@"', *community.bams)
    call(
        "metabat2 -i contigs.fa --abdFile d.txt --minContig 1500 --numThreads 2 --maxEdges 500 "
        "--saveCls --noBinOut -o o/t"
    )
    assert listing("o") == {"t"}
    assert {"0", "1", "2"} <= set(membership("o/t").values())


def write_means():
    rows = [line.split("\t") for line in Path("depth.txt").read_text().splitlines()]
    rows[0][0] = "contig"
    Path("means.txt").write_text("".join("\t".join([row[0], *row[3::2]]) + "\n" for row in rows))


def test_anvio(call):
    write_means()
    call("metabat2 -i contigs.fa -a means.txt -o o/METABAT_ --cvExt -l")
    assert listing("o") == {path.name for path in bins("o", r"METABAT_\.\d+")} != set()
    names = [line for path in Path("o").iterdir() for line in path.read_text().splitlines()]
    assert len(set(names)) == len(names)
    assert set(names) <= {header.split()[0] for header in records("contigs.fa")}


@pytest.mark.parametrize("table", ["--abdFile depth.txt", "--cvExt means.txt", ""])
def test_galaxy(call, table):
    write_means()
    out, messages = call(
        f"metabat2 --inFile contigs.fa --outFile bins/bin {table} --minContig 2500 --maxP 95 --minS 60 "
        "--maxEdges 200 --pTNF 0 --minCV 1.0 --minCVSum 1.0 --seed 0 --minClsSize 200000 --numThreads 4"
    )
    assert re.search(rf"\n{len(bins('bins'))} bins \([1-9]\d* bases in total\) formed", out)
    assert messages.count("has no counterpart") == 7
    assert ("composition alone" in messages) == (not table)


def test_squeezemeta(call, shell, community):
    shell('jgi_summarize_bam_contig_depths "$@" --outputDepth d.txt', *community.bams)
    _, messages = call("metabat2 -t 8 -i contigs.fa -a d.txt -o o/bin --saveTNF t.tnf --saveDistance d.dist")
    assert bins("o")
    assert "--saveTNF has no counterpart" in messages


@pytest.mark.parametrize(("command", "method"), [("metabat2", {}), ("metabat1", {"method": "medoid"})])
def test_bins_are_the_librarys_and_m_bounds_only_the_seeds(call, command, method):
    call(f"{command} --inF=contigs.fa --abd depth.txt -o a/b/bin -m 5000 --saveCls")
    binning = metabat_rs.bin_contigs(
        "contigs.fa", "depth.txt", min_contig=1000, min_seed_contig=5000, **method
    )
    expected = {
        n: label + 1 for n, label in zip(binning.assembly.names, binning.labels, strict=True) if label >= 0
    }
    written = {
        name: (n + 1, len(text)) for n, path in enumerate(bins("a/b")) for name, text in records(path).items()
    }
    assert {name: number for name, (number, _) in written.items()} == expected
    assert min(length for _, length in written.values()) < 5000
    call(f"{command} -i contigs.fa -a depth.txt -o c/bin -m 5000 --noAdd")
    assert min(len(text) for path in bins("c") for text in records(path).values()) >= 5000


def test_a_standard_table_is_recognised_under_cvext(call):
    call("metabat2 -i contigs.fa -a depth.txt -o a --saveCls --noBinOut")
    call("metabat2 -i contigs.fa -a depth.txt -o b --saveCls --noBinOut --cvExt -t 1")
    assert Path("a").read_text() == Path("b").read_text()


@pytest.mark.parametrize("command", ["metabat1", "metabat2"])
@pytest.mark.parametrize(
    "fasta", ["", ">a\nACGT\n", ">a\n" + "ACGGT" * 1000 + "\n"], ids=["empty", "short", "one"]
)
def test_no_bins_is_a_success_with_the_usual_files(call, command, fasta):
    Path("few.fa").write_text(fasta)
    out, messages = call(f"{command} -i few.fa -o o/bin --unbinned --saveCls -m 1000")
    assert re.search(r"^0 bins \(0 bases in total\) formed\.$|formed: 0$", out, re.MULTILINE)
    assert {"bin", "bin.unbinned.fa"} <= listing("o") <= {"bin", *REJECTS}
    assert "no bins" in messages.lower()


def test_the_advice_after_no_bins_names_metabats_flag(call):
    messages = call("metabat2 -i contigs.fa -a depth.txt -o o/bin -s 1000000")[1]
    assert "lower -s" in messages
    assert "small_clusters.tsv" not in messages


def test_a_rerun_removes_its_own_earlier_files_and_no_others(call):
    call("metabat2 -i contigs.fa -a depth.txt -o o/bin --unbinned --saveCls -l")
    others = {"bin.2024", "bin.1.fa.fai", "bin2.9.fa", "bin.x.fa", "bin.99.fa"}
    for name in others:
        Path("o", name).write_text("notes\n")
    out, _ = call("metabat2 -i contigs.fa -a depth.txt -o o/bin")
    count = int(out.splitlines()[-1].split()[0])
    assert listing("o") == others | {f"bin.{n + 1}.fa" for n in range(count)}


def test_a_failure_leaves_earlier_results_whole(call, cli):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    line = "metabat2 -i contigs.fa -a depth.txt -o o/bin --saveCls"
    call(line)
    before = {path: path.read_bytes() for path in Path("o").iterdir()}
    done = cli(*line.split(), status=1, preexec_fn=fill_the_disk)
    assert re.search(r"error: cannot write o/bin\.\d\.fa: ", done.stderr)
    Path("contigs.fa").write_bytes(gzip.compress(Path("contigs.fa").read_bytes(), 1)[:-100])
    assert "truncated" in call(line, status=1)[1]
    assert {path: path.read_bytes() for path in Path("o").iterdir()} == before


def test_a_folder_as_prefix_gives_hidden_files_and_a_warning(call):
    assert "hidden files" in call("metabat2 -i contigs.fa -a depth.txt -o o/")[1]
    assert ".1.fa" in listing("o")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("metabat2 -i contigs.fa", "required: -o"),
        ("metabat2 -i contigs.fa -o bin --typo", "--typo"),
        ("metabat2 -i contigs.fa -o bin -m -4", "not negative"),
        ("metabat2 -i contigs.fa -o contigs.fa --saveCls", "one of the inputs"),
        ("metabat2 -i absent.fa -o bin", "absent.fa: No such file"),
        ("metabat1 -i contigs.fa -o bin --fuzzy", "--fuzzy is not supported"),
        ("runMetaBat.sh contigs.fa", "required: BAM"),
        ("runMetaBat.sh -o bin contigs.fa a.bam", "-o is not supported"),
    ],
)
def test_misuse_exits_with_1_and_writes_nothing(call, line, message):
    assert message in call(line, status=1)[1]
    assert listing(".") == {"contigs.fa", "depth.txt"}


def test_run_metabat_recomputes_its_depths(shell, community):
    shutil.copy(community.contigs, "my contigs.fa")
    out = shell('runMetaBat.sh -m 1500 "my contigs.fa" "$@"', *community.bams)
    [folder] = bins(".", r"my contigs\.fa\.metabat-bins1500-\d{8}_\d{6}")
    assert out.splitlines()[-1].startswith(f"{len(bins(folder))} bins (")
    first = metabat_rs.read_coverage("my contigs.fa.depth.txt")
    assert [sample.name for sample in first.samples] == [bam.name for bam in community.bams]
    shell('PCTID=100 runMetaBat.sh "my contigs.fa" "$1"', community.bams[0])
    second = metabat_rs.read_coverage("my contigs.fa.depth.txt")
    assert len(second.samples) == 1
    assert 0 < second.mean.sum() < 0.99 * first.mean[:, 0].sum()
    shell('PCTID=97.9 runMetaBat.sh "my contigs.fa" "$1"', community.bams[0])
    assert (metabat_rs.read_coverage("my contigs.fa.depth.txt").mean[:, 0] == first.mean[:, 0]).all()


def test_shims_replace_only_shims(call):
    call("shims tools")
    assert call("shims tools")[0].startswith("export PATH=")
    assert listing("tools") == {
        "metabat",
        "metabat1",
        "metabat2",
        "jgi_summarize_bam_contig_depths",
        "runMetaBat.sh",
    }
    Path("tools/metabat2").write_text("the real one")
    assert "another program is there" in call("shims tools", status=1)[1]
    assert Path("tools/metabat2").read_text() == "the real one"
