"""Sequences and plain views of links, for the tests of links."""

from metabat_rs import LinkKind


def random_bases(draw, count):
    return "".join(draw.choices("ACGT", k=count))


def other_strand(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def listed(links, field="support"):
    """A value for each link, under its two ends, such as `a.end b.start`, and its kind."""
    if links is None:
        return {}
    names = [f"{name}.{side}" for name in links.contigs for side in ("start", "end")]
    rows = zip(links.ends.tolist(), links.kinds.tolist(), getattr(links, field).tolist(), strict=True)
    return {
        f"{' '.join(sorted(names[end] for end in ends))} {LinkKind(kind).name}": v for ends, kind, v in rows
    }
