"""Derive single-copy families for archaea, of which the public profiles cover too few.

Proteins that the smallest genomes share seed a profile each, which grows over one genome a genus.
It is kept if nearly every genome has exactly one protein that stands clear of all others.
"""

import io
from pathlib import Path

import numpy as np
import pyhmmer

from fitting.marker_labels import AMINO, Genome, cached, digital, labels, proteins, public_profiles

BACKGROUND = pyhmmer.plan7.Background(AMINO)
MIN_SINGLE_COPY = 0.9


def shared_by_small_genomes(smallest: list[Genome], work: Path) -> list[dict[str, str]]:
    """Group each protein of the first genome with its clear best match in most of the others."""
    first, *others = smallest
    queries = proteins(first, work)
    groups = {
        name: {f"{first.id}|{name}": protein}
        for name, protein in queries.items()
        if 50 <= len(protein) <= 700
    }
    for done, other in enumerate(others):
        targets = proteins(other, work)
        alive = digital({name: queries[name] for name in groups})
        for hits in pyhmmer.phmmer(alive, digital(targets), cpus=1, E=1e-6):
            if hits and (len(hits) == 1 or hits[1].score < 0.7 * hits[0].score):
                groups[hits.query.name][f"{other.id}|{hits[0].name}"] = targets[hits[0].name]
        groups = {name: group for name, group in groups.items() if len(group) > done}
    return list(groups.values())


def build(name: str, guide: pyhmmer.plan7.HMM, members: dict[str, str]) -> pyhmmer.plan7.HMM:
    alignment = pyhmmer.hmmalign(guide, digital(members), digitize=True, trim=True)
    alignment.name = name
    return pyhmmer.plan7.Builder(AMINO).build_msa(alignment, BACKGROUND)[0]


def grow(group: dict[str, str], pool: dict[str, str], targets, genomes: int):
    """Return the family's profile and members, or None if it is not single-copy."""
    profile = pyhmmer.plan7.Builder(AMINO).build(digital(group)[0], BACKGROUND)[0]
    members = group
    for needed in (MIN_SINGLE_COPY - 0.1, MIN_SINGLE_COPY):
        profile = build("family", profile, members)
        ranked: dict[str, list] = {}
        for hit in next(pyhmmer.hmmsearch([profile], targets, cpus=1, F1=0.002, E=1e-3)):
            ranked.setdefault(hit.name.split("|")[0], []).append(hit)
        best = np.array([hits[0].score for hits in ranked.values()])
        cutoff = 0.5 * np.median(best)
        single = [hits[0] for hits in ranked.values() if sum(hit.score >= cutoff for hit in hits) == 1]
        if len(single) < needed * genomes:
            return None
        members = {hit.name: pool[hit.name] for hit in single}
    rival = max(
        (hits[1].score for hits in ranked.values() if len(hits) > 1 and hits[1].score < cutoff), default=0
    )
    profile = build("family", profile, members)
    cutoff = round(float(max(0.35 * np.median(best), min(cutoff, 1.15 * rival), 25)), 1)
    profile.cutoffs.trusted = (cutoff, cutoff)
    return profile, set(members)


def archaeal_profiles(genomes: list[Genome], work: Path) -> Path:
    def derive() -> str:
        by_size = sorted(
            (genome for genome in genomes if genome.domain == "Archaea"), key=lambda genome: -genome.size
        )
        archaea = sorted(
            {genome.genus: genome for genome in by_size}.values(), key=lambda genome: genome.size
        )
        pool = {f"{g.id}|{name}": protein for g in archaea for name, protein in proteins(g, work).items()}
        targets = digital(pool)
        public = [
            (label.profile, f"{g.id}|{label.gene}")
            for g in archaea
            for label in labels(g, public_profiles(work), work)
            if label.trusted
        ]
        taken = [{protein for name, protein in public if name == family} for family in dict(public)]
        text = io.BytesIO()
        kept = 0
        # The very smallest genome is too reduced to seed from.
        for group in shared_by_small_genomes(archaea[1:6], work):
            if any(len(family) > len(archaea) / 2 and family & set(group) for family in taken):
                continue
            if grown := grow(group, pool, targets, len(archaea)):
                profile, members = grown
                taken.append(members)
                kept += 1
                profile.name = f"archaeal_{kept:03}"
                profile.write(text)
        return text.getvalue().decode()

    path = work / "archaeal.hmm"
    cached(path, derive)
    return path
