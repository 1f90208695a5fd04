import json
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.distance import cdist
from scipy.special import expit

import metabat_rs
from metabat_rs import MedoidRules, ParameterError, presets


def invent(seed, samples, genomes=12, each=28):
    """Arrays for contigs of genomes that are alike enough for every cut-off to matter."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(genomes), each))
    lengths = np.exp(rng.uniform(np.log(1000), np.log(90_000), len(truth))).astype(int)
    words = rng.lognormal(0, 0.35, (genomes, 136))[truth]
    words *= rng.lognormal(0, rng.uniform(0.02, 0.1, (len(truth), 1)), words.shape)
    tnf = rng.poisson(words * lengths[:, None] / 136).astype(float)
    tnf /= np.linalg.norm(tnf, axis=1, keepdims=True)
    mean = rng.lognormal(2, 1.2, (genomes, samples))[truth] * rng.lognormal(0, 0.06, (len(truth), samples))
    return (tnf, lengths, mean, mean * rng.uniform(1, 1.3, mean.shape)), truth


def slow_tdp(tnf, lengths):
    model = metabat_rs.load_tdp_model()
    grid = np.log(model.lengths)
    places = np.clip(np.log(lengths), grid[0], grid[-1])
    both = tuple(np.meshgrid(places, places))
    b, c = (RegularGridInterpolator((grid, grid), table.astype(float))(both) for table in (model.b, model.c))
    return expit(b + c * cdist(tnf, tnf))


def integrated_area(means, variances):
    deviations = np.sqrt(np.maximum(variances, 1))
    x = np.sort((means[:, None] + deviations[:, None] * np.linspace(-9, 9, 1501)).ravel())
    first, second = stats.norm.pdf(x, means[:, None], deviations[:, None])
    return max(integrate.trapezoid(np.abs(first - second), x) / 2, 1e-3)


def slow_clusters(similarity, lengths, depth, p1, p2, p3, min_seed, min_bin):
    free = {i for i in range(len(lengths)) if lengths[i] >= min_seed}
    bins = []
    while free:
        medoid, tried = min(free, key=lambda i: (-depth[i], -lengths[i], i)), []
        while medoid not in tried:
            tried.append(medoid)
            inner = [i for i in free if i != medoid and similarity[medoid, i] >= p1]
            members = sorted({medoid, *inner, *(i for i in free if (similarity[inner, i] >= p2).any())})
            assert len(members) <= 32, "only the medoids of small clusters are exact"
            medoid = max(members, key=lambda i: sum(similarity[i, j] for j in members if j != i))
        free -= set(members)
        if lengths[members].sum() >= min_bin:
            bins.append(members)
    home = {member: number for number, members in enumerate(bins) for member in members}
    for i in set(range(len(lengths))) - set(home):
        nearest = max(sorted(home), key=lambda member: similarity[i, member])
        if similarity[i, nearest] >= p3:
            bins[home[nearest]].append(i)
    return sorted(map(sorted, bins))


def groups(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1))


def test_tdp_matches_scipy():
    (tnf, lengths, *_), _ = invent(1, 0, each=8)
    lengths[:4] = 10, 1000, 500_000, 10**7
    found = metabat_rs.tdp(tnf, lengths)
    np.testing.assert_allclose(found, slow_tdp(tnf, lengths), rtol=1e-4)
    assert (found == found.T).all()
    assert (metabat_rs.tdp(tnf, lengths, pairs=(3, [0, 7])) == found[3, [0, 7]]).all()


def test_adp_matches_numerical_integration():
    rng = np.random.default_rng(2)
    for _ in range(200):
        means = 1.01 + rng.lognormal(2, 2) * rng.lognormal(0, rng.choice([0, 0.01, 0.3, 2]), 2)
        variances = rng.lognormal(2, 2) * rng.lognormal(0, rng.choice([0, 1e-5, 0.1, 3]), 2)
        found = metabat_rs.adp(means, variances, pairs=(0, 1), threads=1)
        assert found == pytest.approx(integrated_area(means, variances), abs=1e-4), (means, variances)


@pytest.mark.parametrize("samples", [1, 7, 8, 9, 100])
def test_adp_is_the_geometric_mean_over_informative_samples(samples):
    rng = np.random.default_rng(samples)
    mean, variance = rng.uniform(0, 6, (2, 2, samples))
    mean[:, 0] = 5, 3
    areas = [integrated_area(mean[:, s], variance[:, s]) for s in range(samples) if mean[:, s].max() > 3]
    assert metabat_rs.adp(mean, variance, min_depth=3)[0, 1] == pytest.approx(stats.gmean(areas), rel=1e-3)
    assert (metabat_rs.adp(mean, variance, min_depth=6) == 1).all()


@pytest.mark.parametrize(("samples", "m", "alpha"), [(1, 100, 0.9), (12, 100, 0.9), (12, 5, 0.7)])
def test_the_composite_follows_its_formula(samples, m, alpha):
    (tnf, lengths, mean, variance), _ = invent(3, samples, each=8)
    tdp, adp = metabat_rs.tdp(tnf, lengths), metabat_rs.adp(mean, variance, min_depth=4)
    informative = (np.maximum(mean[:, None], mean) > 4).sum(axis=2)
    weight = np.minimum(np.log(informative + 1) / np.log(m + 1), alpha)
    expected = np.where(tdp <= 0.05, weight * adp + (1 - weight) * tdp, np.maximum(tdp, 0.9 * adp))
    found = metabat_rs.composite_distance(tnf, lengths, mean, variance, m=m, alpha=alpha, min_depth=4)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert (metabat_rs.composite_distance(tnf, lengths) == tdp).all()


@pytest.mark.parametrize("samples", [0, 1, 5, 100])
@pytest.mark.parametrize("cutoffs", [(0.92, 0.92, 0.85), (0.95, 0.93, 0.6), (0.93, 0.97, 0.96)])
def test_clustering_matches_the_steps_on_a_full_matrix(samples, cutoffs):
    arrays, _ = invent(samples, samples)
    similarity = 1 - metabat_rs.composite_distance(*arrays).astype(float)
    expected = slow_clusters(similarity, arrays[1], arrays[2].sum(axis=1), *cutoffs, 2500, 100_000)
    rules = MedoidRules(p1=cutoffs[0], p2=cutoffs[1], p3=cutoffs[2], min_total_depth=0)
    assert groups(metabat_rs.cluster_medoids(*arrays, rules=rules, min_bin_size=100_000)) == expected


@pytest.mark.parametrize("samples", [0, 1, 3, 40])
def test_each_preset_is_stricter_than_the_one_before(samples):
    arrays, _ = invent(4, samples)
    binned = [(metabat_rs.cluster_medoids(*arrays, preset=name) >= 0).sum() for name in presets.PRESETS]
    assert (np.diff(binned) < 0).all(), binned


def test_large_clusters_are_right_and_the_same_at_any_thread_count_and_simd_level(tmp_path):
    arrays, truth = invent(5, 10, genomes=5, each=400)
    labels = metabat_rs.cluster_medoids(*arrays, threads=1)
    for genome in range(5):
        (best, size), *_ = sorted(
            zip(*np.unique(labels[truth == genome], return_counts=True), strict=True), key=lambda x: -x[1]
        )
        assert best >= 0 and size > 200 and set(truth[labels == best]) == {genome}
    np.savez(tmp_path / "in.npz", *arrays)
    script = (
        "import numpy as np, metabat_rs as m; a = list(np.load('in.npz').values());"
        "np.savez('out', m.cluster_medoids(*a, threads=3), m.composite_distance(*(x[:200] for x in a)))"
    )
    baseline = {**os.environ, "METABAT_RS_SIMD": "baseline"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=baseline, check=True)
    other_labels, distances = np.load(tmp_path / "out.npz").values()
    assert (other_labels == labels).all()
    assert (distances == metabat_rs.composite_distance(*(array[:200] for array in arrays))).all()


def test_tiny_and_shallow_inputs():
    (tnf, *_), _ = invent(6, 0, each=1)
    assert metabat_rs.cluster_medoids(tnf[:0], []).tolist() == []
    assert metabat_rs.cluster_medoids(tnf[:1], [300_000]).tolist() == [0]
    assert metabat_rs.cluster_medoids(tnf[[0] * 3], [150_000] * 3, [2, 2, 1.9]).tolist() == [0, 0, -1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tnf: MedoidRules(p1=90), "p1 must be from 0 to 1"),
        (lambda tnf: MedoidRules(alpha=float("nan")), "alpha"),
        (lambda tnf: metabat_rs.tdp(tnf / 3, [5000] * 12), "unit Euclidean"),
        (lambda tnf: metabat_rs.tdp(tnf, [5000]), "a row for each"),
        (lambda tnf: metabat_rs.adp([1, np.nan]), "finite"),
        (lambda tnf: metabat_rs.adp([1, 2], pairs=(0, 2)), "row numbers"),
        (lambda tnf: metabat_rs.adp(np.ones(30_000)), "over the limit"),
        (lambda tnf: metabat_rs.bin_contigs(["A"], method="pooled", medoid_rules=MedoidRules()), "pooled"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ParameterError, match=message):
        call(invent(7, 0, each=1)[0][0])


@pytest.fixture(scope="module")
def genomes(tmp_path_factory):
    """Each drifts in GC along its length, so that some fragments are mistaken for another's."""
    folder, rng = tmp_path_factory.mktemp("genomes"), np.random.default_rng(8)
    for number, gc in enumerate(np.tile(np.linspace(0.25, 0.75, 12), 2)):
        strong = rng.random(60_000) < gc + 0.01 * np.sin(np.arange(60_000) / 3000)
        letters = np.frombuffer(b"ATGC", np.uint8)[2 * strong + rng.integers(2, size=len(strong))]
        (folder / f"{number:02}.fa").write_bytes(b">c\n" + letters.tobytes() + b"\n")
    return sorted(folder.iterdir())


def test_a_fit_is_repeatable_and_calibrated_on_other_genomes(genomes, tmp_path):
    model = metabat_rs.fit_tdp(genomes[:12], pairs=10_000, threads=1)
    assert model.lengths[-1] == 16_000
    metabat_rs.fit_tdp(genomes[:12], pairs=10_000, threads=3).write(tmp_path / "model.json")
    again = metabat_rs.TdpModel.read(tmp_path / "model.json")
    assert (again.b == model.b).all() and (again.c == model.c).all()
    bands = metabat_rs.calibrate_tdp(genomes[12:], model, pairs=10_000)
    assert sum(band.observed * band.pairs for band in bands) == pytest.approx(10 / 11)
    assert all(abs(band.predicted - band.observed) < 0.1 for band in bands), bands


def test_fit_then_bin_with_every_parameter(cli, community, genomes, tmp_path):
    model = tmp_path / "model.json"
    done = cli("fit", *genomes, "-o", model, "--pairs", 2000, "--held-out", *genomes[12:])
    assert "fitted on 12 genomes" in done.stderr and "observed" in done.stderr
    values = {"p1": 0.9, "p2": 0.8, "p3": 0.7, "alpha": 0.5, "min_depth": 0.5, "min_total_depth": 1}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
    flags += ["--weight-m=10", "--method=medoid", "--tdp-model", model]
    cli("bin", community.contigs, community.depth, "-o", tmp_path / "out", *flags)
    settings = json.loads((tmp_path / "out" / "run.json").read_text())["settings"]
    assert settings.items() >= {**values, "m": 10, "tdp_model": str(model)}.items()


def test_bad_genomes_and_models_are_refused(genomes, tmp_path):
    for paths, message in ((genomes[:1], "two or more"), (genomes[:2] * 2, "given twice")):
        with pytest.raises(ParameterError, match=message):
            metabat_rs.fit_tdp(paths)
    path = tmp_path / "model.json"
    metabat_rs.load_tdp_model().write(path)
    text = path.read_text()
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert (metabat_rs.load_tdp_model(path).c == metabat_rs.load_tdp_model().c).all()
    for broken in (text[:300], "", "[]", text.replace("1000, ", "", 1)):
        path.write_text(broken)
        with pytest.raises(metabat_rs.InputError, match=r"model\.json"):
            metabat_rs.load_tdp_model(path)


def test_the_demo_community_is_recovered(community):
    binning = metabat_rs.bin_contigs(community.contigs, community.coverage, method="medoid")
    score = metabat_rs.evaluate(community.truth, binning)
    assert score.medium >= score.genomes - 1 and score.mixed == 0
    assert (binning.confidence[binning.labels >= 0] <= 1).all()
