"""The sample sheet, checked whole: one error lists everything that is wrong with it."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from metabat_rs.cohort.files import Problem, check_assembly, check_reads, match_alignments, require_file
from metabat_rs.errors import InputError
from metabat_rs.files.naming import file_stem, safe_name
from metabat_rs.files.rows import read_rows
from metabat_rs.files.sources import Source, StrPath

log = logging.getLogger(__name__)

# Headings are compared in lower case, by their letters and digits alone.
_MOST_ROWS = 100_000
_HEADINGS = {
    "sample": r"sample(name|id)?|name|id",
    "assembly": r"assembly|contigs",
    "reads": r"(short)?(reads?|fastq|fq)1?|r1",
    "reads_2": r"(short)?(reads?|fastq|fq)2|r2",
    "alignments": r"alignments?|bams?|crams?",
    "group": r"group",
}
_NO_FILE = ("", "-", "NA", "N/A")
_SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class Target:
    """An assembly to bin."""

    name: str
    contigs: Path
    bases: int
    """An upper estimate."""


@dataclass(frozen=True)
class Member:
    """A sample, with its reads or else an alignment file for each of its group's assemblies."""

    name: str
    reads: list[Path]
    alignments: dict[Path, Path]


@dataclass(frozen=True)
class Group:
    name: str
    members: list[Member]
    targets: list[Target]


@dataclass
class _Row:
    line: int
    sample: str
    group: str
    assembly: Path | None = None
    reads: list[Path] = field(default_factory=list)
    alignments: list[Path] = field(default_factory=list)


def read_sheet(path: StrPath, threads: int | None = None) -> list[Group]:
    source = Source.of(path)
    sheet = _Sheet(Path(path).absolute().parent if Path(path).is_file() else Path.cwd(), threads)
    for line, cells in _records(source, sheet.problems):
        sheet.add(line, cells)
    groups = sheet.groups()
    if sheet.problems:
        problems = [f"line {line}: {cause}" for line, cause in sorted(sheet.problems)]
        if len(problems) == 1:
            raise InputError(f"{source.name}: {problems[0]}")
        listed = "".join(f"\n  {problem}" for problem in problems[:_SHOWN_PROBLEMS])
        more = "\n  ..." if len(problems) > _SHOWN_PROBLEMS else ""
        raise InputError(f"{source.name}: {len(problems):,} problems{listed}{more}")
    if not groups:
        raise InputError(f"{source.name}: the sheet has no samples")
    return groups


def _column(heading: str) -> str | None:
    plain = re.sub(r"[^a-z0-9]", "", heading.lower())
    return next((column for column, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain)), None)


def _records(source: Source, problems: list[tuple[int, str]]) -> Iterable[tuple[int, dict[str, str]]]:
    """The rows below the header, which titles and remarks may precede."""
    rows = iter(read_rows(source, _MOST_ROWS))
    for line, headings in rows:  # noqa: B007
        columns = list(map(_column, headings))
        if {"sample", "assembly"} <= set(columns) and {"reads", "alignments"} & set(columns):
            break
    else:
        raise InputError(f"{source.name}: needs a header with sample, assembly, and reads or alignments")
    for column, count in Counter(filter(None, columns)).items():
        if count > 1:
            both = " and ".join(repr(h) for h, c in zip(headings, columns, strict=True) if c == column)
            raise InputError(f"{source.name}: line {line}: the columns {both} mean the same; keep one")
    if unused := [
        repr(heading) for heading, column in zip(headings, columns, strict=True) if heading and not column
    ]:
        log.warning("%s: these columns are not used: %s", source.name, ", ".join(unused))
    for line, cells in rows:
        if cells == headings:
            continue
        if cells[0].startswith("#"):
            if len(cells) > 2:
                log.warning("%s: line %d starts with #, and is left out", source.name, line)
            continue
        if len(cells) > len(headings):
            problems.append((line, f"{len(cells)} cells under {len(headings)} headings"))
            continue
        yield (
            line,
            dict.fromkeys(_HEADINGS, "") | {c: cell for c, cell in zip(columns, cells, strict=False) if c},
        )


class _Sheet:
    def __init__(self, folder: Path, threads: int | None) -> None:
        self.problems: list[tuple[int, str]] = []
        self._folder, self._threads = folder, threads
        self._rows: list[_Row] = []
        self._first_use: dict[object, int] = {}
        self._bases: dict[Path, int] = {}

    def add(self, line: int, cells: dict[str, str]) -> None:
        row = _Row(line, cells["sample"], normalize("NFC", cells["group"]))
        for step in self._take_name, self._take_assembly, self._take_depth_files:
            try:
                step(row, cells)
            except Problem as problem:
                self.problems.append((line, str(problem)))
        self._rows.append(row)

    def _take_name(self, row: _Row, _: dict[str, str]) -> None:
        if not row.sample:
            raise Problem("the sample has no name")
        self._claim(row.sample, f"the sample name {row.sample!r}", row.line)

    def _take_assembly(self, row: _Row, cells: dict[str, str]) -> None:
        if cells["assembly"] not in _NO_FILE:
            path = require_file(self._path(cells["assembly"]))
            if path not in self._bases:
                self._bases[path] = check_assembly(path)
            row.assembly = path

    def _take_depth_files(self, row: _Row, cells: dict[str, str]) -> None:
        first, second, alignments = (self._paths(cells[name]) for name in ("reads", "reads_2", "alignments"))
        if bool(first or second) == bool(alignments):
            raise Problem(f"give reads or alignments{', not both' if alignments else ''}")
        if len(first + second) > 2 or (second and len(first) != 1):
            raise Problem("reads are one file, or two files of mates")
        row.reads, row.alignments = (
            list(map(require_file, first + second)),
            list(map(require_file, alignments)),
        )
        for path in row.reads + row.alignments:
            self._claim(path, str(path), row.line)
        for path in row.reads:
            check_reads(path)

    def _claim(self, key: object, what: str, line: int) -> None:
        if key in self._first_use:
            raise Problem(f"{what} is already used on line {self._first_use[key]}")
        self._first_use[key] = line

    def _path(self, text: str) -> Path:
        return self._folder / (Path.home() / text[2:] if text.startswith("~/") else text)

    def _paths(self, cell: str) -> list[Path]:
        if cell in _NO_FILE:
            return []
        try:
            return [require_file(self._path(cell))]
        except Problem:
            return [self._path(part.strip()) for part in re.split("[,;]", cell) if part.strip()]

    def groups(self) -> list[Group]:
        users: dict[Path, list[_Row]] = defaultdict(list)
        by_group: dict[str, list[_Row]] = defaultdict(list)
        for row in self._rows:
            by_group[row.group].append(row)
            if row.assembly:
                users[row.assembly].append(row)
        complete = not self.problems
        targets = self._targets(users)
        groups, spellings = [], dict[str, str]()
        for name, rows in by_group.items():
            if (other := spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
                cause = f"the groups {name!r} and {other!r} look like one; spell them alike, or rename one"
                self.problems.append((rows[0].line, cause))
            own = [targets[path] for path in dict.fromkeys(row.assembly for row in rows) if path]
            if complete and not own:
                self.problems.append((rows[0].line, f"no sample in the group {name!r} has an assembly"))
            if not name and len(by_group) > 1:
                log.warning("the %d samples without a group form a group of their own", len(rows))
            matches = self._alignments(rows, own) if complete else {}
            groups.append(
                Group(name, [Member(r.sample, r.reads, matches.get(r.line, {})) for r in rows], own)
            )
        return groups

    def _targets(self, users: dict[Path, list[_Row]]) -> dict[Path, Target]:
        """An assembly is named after its sample or, if it is shared, after its file."""
        stems = Counter(file_stem(path.name) for path, rows in users.items() if len(rows) > 1)
        targets, taken = {}, dict[str, tuple[str, int]]()
        for path, (first, *others) in users.items():
            stem = file_stem(path.name)
            wanted = (stem if stems[stem] == 1 else f"{path.parent.name}_{stem}") if others else first.sample
            name = safe_name(wanted)
            # Folders that differ only in case are one folder on some file systems.
            rival, line = taken.setdefault(name.lower(), (wanted, first.line))
            if line != first.line and not (
                rival == wanted == first.sample and self._first_use.get(wanted) == line
            ):
                cause = (
                    f"{wanted!r} and {rival!r} (line {line}) would both name their bins {name}_bin_001, ..."
                )
                self.problems.append((first.line, f"{cause}; rename one"))
            if elsewhere := next((row for row in others if row.group != first.group), None):
                cause = f"{path} is also in the group {first.group!r} (line {first.line})"
                self.problems.append((elsewhere.line, f"{cause}; an assembly belongs to one group"))
            targets[path] = Target(name, path, self._bases[path])
        return targets

    def _alignments(self, rows: list[_Row], targets: list[Target]) -> dict[int, dict[Path, Path]]:
        files = {row.line: row.alignments for row in rows if row.alignments}
        return match_alignments(files, [target.contigs for target in targets], self.problems, self._threads)
