"""Gives every sample a name of its own, whatever the order of the sources."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, zip_longest
from pathlib import PurePath
from typing import Self

from metabat_rs.coverage import Sample
from metabat_rs.errors import ParameterError
from metabat_rs.files.sources import StrPath


@dataclass(frozen=True)
class SampleFile:
    """An alignment file or a depth table, with the name of its sample. It serves as a path."""

    path: StrPath
    name: str | None = None
    """Of a table with several samples, this starts each one's name."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `[NAME=]FILE`. An `=` in the path of an existing file is part of that path."""
        name, _, path = text.partition("=")
        if name and path and not os.path.lexists(text) and (os.sep not in name or os.path.lexists(path)):
            return cls(path, name)
        return cls(text)

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def as_named(file: object, samples: list[Sample]) -> list[Sample]:
    """The samples of `file`, under the name that it was given."""
    if not (isinstance(file, SampleFile) and file.name):
        return samples
    return [replace(s, name=f"{file.name}_{s.name}" if samples[1:] else file.name) for s in samples]


def require_distinct(given: Iterable[str | None]) -> None:
    for name, uses in Counter(filter(None, given)).items():
        if uses > 1:
            raise ParameterError(f"the name {name!r} is given to {uses} samples; each needs its own")


def unique_names(samples: Sequence[Sample], given: Collection[tuple[str | None, str]] = ()) -> list[str]:
    """Where a name repeats, what tells the files apart goes in front of it, or else a number behind it.

    A sample whose name and source are in `given` keeps its name.
    """
    names = [sample.name for sample in samples]
    namesakes = defaultdict(list)
    for at, name in enumerate(names):
        namesakes[name].append(at)
    keeps = {at for at, s in enumerate(samples) if len(namesakes[s.name]) == 1 or (s.name, s.source) in given}
    taken = {names[at] for at in keeps}
    for name, places in sorted(namesakes.items()):
        if len(places) == 1:
            continue
        paths = [os.path.abspath(samples[at].source) for at in places]  # noqa: PTH100 (links keep their names)
        for _, at, marks in sorted(zip(paths, places, _telling_parts(paths, name), strict=True)):
            if at not in keeps:
                first = "_".join([*marks, name])
                choices = (f"{first}_{copy}" if copy > 1 else first for copy in count(1))
                names[at] = next(choice for choice in choices if choice not in taken)
                taken.add(names[at])
    return names


def _telling_parts(paths: list[str], name: str) -> list[list[str]]:
    """For each path, the last of its parts that tell it from the others."""
    chosen: list[tuple[str, ...]] = [()] * len(paths)
    for depth, parts in enumerate(
        zip_longest(*(PurePath(path).parts[:0:-1] for path in paths), fillvalue="")
    ):
        if depth == 0:
            parts = tuple("" if part.startswith(name) else PurePath(part).stem for part in parts)
        longer = [(part, *marks) for part, marks in zip(parts, chosen, strict=True)]
        if len(set(longer)) > len(set(chosen)):
            chosen = longer
    return [list(filter(None, marks)) for marks in chosen]
