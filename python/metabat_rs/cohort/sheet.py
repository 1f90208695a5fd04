"""The sample sheet, checked whole: one error lists everything that is wrong with it."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

from metabat_rs.cohort.files import Problem, check_assembly, check_reads, match_alignments, require_file
from metabat_rs.coverage.reads import Reads
from metabat_rs.errors import InputError
from metabat_rs.files.naming import file_stem, safe_name
from metabat_rs.files.rows import read_rows
from metabat_rs.files.sources import Source, StrPath

log = logging.getLogger(__name__)

_MOST_ROWS = 100_000
# Headings are compared in lower case, by their letters and digits alone.
_HEADINGS = {
    "sample": r"sample(name|id)?|name|id",
    "assembly": r"assembly|contigs",
    "reads": r"(short)?(reads?|fastq|fq)1?|r1",
    "reads_2": r"(short)?(reads?|fastq|fq)2|r2",
    "long_reads": r"long(reads?|fastq|fq)",
    "alignments": r"alignments?|bams?|crams?",
    "depth_table": r"depths?(table|file)s?",
    "circular": r"circular|circles",
    "graph": r"graph|gfa",
    "group": r"group",
}
_OF_THE_ASSEMBLY = ("depth_table", "circular", "graph")
_OF_DEPTH = ("reads", "long_reads", "alignments", "depth_table")
_NO_FILE = ("", "-", "NA", "N/A")
_SHOWN_PROBLEMS = 20


@dataclass(frozen=True)
class Target:
    """An assembly to bin."""

    name: str
    contigs: Path
    bases: int
    """An upper estimate."""
    files: dict[str, list[Path]]
    """Those that the sheet has for it in the columns `depth_table`, `circular` and `graph`."""

    @property
    def has_table(self) -> bool:
        """Then it is binned with that alone."""
        return "depth_table" in self.files


@dataclass(frozen=True)
class Member:
    """A sample, with its reads, or an alignment file for each of its group's assemblies, or neither."""

    name: str
    lanes: list[list[Path]]
    """Each is one file, or two files of mates."""
    alignments: dict[Path, Path]
    assembly: Path | None

    @property
    def aligned_reads(self) -> tuple[Path, Path] | None:
        """An assembly and the alignments to it. If unmapped reads were removed, its own keeps the most."""
        return min(self.alignments.items(), key=lambda pair: pair[0] != self.assembly, default=None)

    @property
    def read_files(self) -> list[Path]:
        """All that it takes to get at the reads."""
        return [path for lane in self.lanes for path in lane] + list(self.aligned_reads or ())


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
    lanes: list[list[Path]] = field(default_factory=list)
    alignments: list[Path] = field(default_factory=list)
    files: dict[str, list[Path]] = field(default_factory=dict)


def read_sheet(path: StrPath, threads: int | None = None) -> list[Group]:
    sheet = _Sheet(path, threads)
    for line, cells in _records(sheet.source, sheet.problems, ("sample", "assembly"), _OF_DEPTH):
        sheet.add(line, cells)
    groups = sheet.groups()
    sheet.require_sound()
    return groups


def reads_of_sheet(path: StrPath) -> list[Reads]:
    """Each sample's reads, from a sheet like a cohort's. Only the columns of samples and reads are used."""
    sheet = _Sheet(path, 1)
    for line, cells in _records(sheet.source, sheet.problems, ("sample",), ("reads", "long_reads")):
        lacks_reads = cells["reads"] in _NO_FILE and cells["long_reads"] in _NO_FILE
        if lacks_reads and (cells["alignments"] or cells["depth_table"]):
            log.warning("%s: line %d has no reads, and is left out", sheet.source.name, line)
        else:
            sheet.add(line, cells | dict.fromkeys(("assembly", "alignments", "group", *_OF_THE_ASSEMBLY), ""))
    sheet.require_sound()
    return [as_reads(row.sample, row.lanes) for row in sheet.rows.values()]


def as_reads(sample: str, lanes: Sequence[Sequence[StrPath]]) -> Reads:
    first, *more = (Reads(lane[0], lane[1] if lane[1:] else None, sample) for lane in lanes)
    return replace(first, more=tuple(more))


def _column(heading: str) -> str | None:
    plain = re.sub(r"[^a-z0-9]", "", heading.lower())
    return next((column for column, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain)), None)


def _records(
    source: Source, problems: list[tuple[int, str]], all_of: Sequence[str], one_of: Sequence[str]
) -> Iterable[tuple[int, dict[str, str]]]:
    """The rows below the header, which titles and remarks may precede."""
    rows = iter(read_rows(source, _MOST_ROWS))
    for line, headings in rows:  # noqa: B007
        columns = list(map(_column, headings))
        if set(all_of) <= set(columns) and set(one_of) & set(columns):
            break
    else:
        raise InputError(f"{source.name}: needs a header with {', '.join(all_of)}, and {' or '.join(one_of)}")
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
    def __init__(self, path: StrPath, threads: int | None) -> None:
        self.source = Source.of(path)
        self.problems: list[tuple[int, str]] = []
        self.rows: dict[object, _Row] = {}
        """One for each sample."""
        self._folder = Path(path).absolute().parent if Path(path).is_file() else Path.cwd()
        self._threads = threads
        self._first_use: dict[Path, int] = {}
        self._bases: dict[Path, int] = {}

    def require_sound(self) -> None:
        name, problems = self.source.name, [f"line {line}: {cause}" for line, cause in sorted(self.problems)]
        if len(problems) == 1:
            raise InputError(f"{name}: {problems[0]}")
        if problems:
            listed = "".join(f"\n  {problem}" for problem in problems[:_SHOWN_PROBLEMS])
            more = "\n  ..." if len(problems) > _SHOWN_PROBLEMS else ""
            raise InputError(f"{name}: {len(problems):,} problems{listed}{more}")
        if not self.rows:
            raise InputError(f"{name}: the sheet has no samples")

    def add(self, line: int, cells: dict[str, str]) -> None:
        row = _Row(line, cells["sample"], normalize("NFC", cells["group"]))
        for step in self._take_assembly, self._take_depth_files, self._take_sample:
            try:
                step(row, cells)
            except Problem as problem:
                self.problems.append((line, str(problem)))

    def _take_sample(self, row: _Row, _: dict[str, str]) -> None:
        """Further rows of a sample bring further lanes."""
        first = self.rows.setdefault(row.sample or row.line, row)
        if not row.sample:
            raise Problem("the sample has no name")
        if first is row:
            return
        used = f"the sample name {row.sample!r} is already used on line {first.line}"
        if len({first.assembly, row.assembly} - {None}) > 1:
            raise Problem(f"{used}, with another assembly")
        if len({first.group, row.group} - {""}) > 1:
            raise Problem(f"{used}, in another group")
        if first.alignments or row.alignments:
            raise Problem(f"{used}; only reads may take several rows")
        first.assembly, first.group = first.assembly or row.assembly, first.group or row.group
        first.lanes += row.lanes
        first.files = _joined([first, row])

    def _take_assembly(self, row: _Row, cells: dict[str, str]) -> None:
        if cells["assembly"] not in _NO_FILE:
            path = require_file(self._path(cells["assembly"]))
            if path not in self._bases:
                self._bases[path] = check_assembly(path)
            row.assembly = path
        for column in _OF_THE_ASSEMBLY:
            if paths := list(map(require_file, self._paths(cells[column]))):
                if not row.assembly:
                    raise Problem(f"{paths[0]} belongs to an assembly, but the row has none")
                row.files[column] = paths

    def _take_depth_files(self, row: _Row, cells: dict[str, str]) -> None:
        first, second, long, alignments, tables = (
            self._paths(cells[name]) for name in ("reads", "reads_2", *_OF_DEPTH[1:])
        )
        if alignments and (first or second or long):
            raise Problem("give reads or alignments, not both")
        if not (first or second or long or alignments or tables):
            raise Problem("give reads, alignments or a depth table")
        if len(first) != len(second) if second else len(first) > 2:
            raise Problem(
                "reads are one file, or two files of mates; give each further lane a row of its own"
            )
        short = list(map(list, zip(first, second, strict=False))) or [first] * bool(first)
        row.lanes = [list(map(require_file, lane)) for lane in (*short, *([path] for path in long))]
        row.alignments = list(map(require_file, alignments))
        reads = [path for lane in row.lanes for path in lane]
        for path in reads + row.alignments:
            if path in self._first_use:
                raise Problem(f"{path} is already used on line {self._first_use[path]}")
            self._first_use[path] = row.line
        for path in reads:
            check_reads(path)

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
        for row in self.rows.values():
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
                Group(
                    name, [Member(r.sample, r.lanes, matches.get(r.line, {}), r.assembly) for r in rows], own
                )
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
            if line != first.line:
                cause = (
                    f"{wanted!r} and {rival!r} (line {line}) would both name their bins {name}_bin_001, ..."
                )
                self.problems.append((first.line, f"{cause}; rename one"))
            if elsewhere := next((row for row in others if row.group != first.group), None):
                cause = f"{path} is also in the group {first.group!r} (line {first.line})"
                self.problems.append((elsewhere.line, f"{cause}; an assembly belongs to one group"))
            files = _joined([first, *others])
            for column in _OF_THE_ASSEMBLY[1:]:
                if len(files.get(column, ())) > 1:
                    self.problems.append(
                        (first.line, f"{path} has more than one file in the column {column}")
                    )
            targets[path] = Target(name, path, self._bases[path], files)
        return targets

    def _alignments(self, rows: list[_Row], targets: list[Target]) -> dict[int, dict[Path, Path]]:
        files = {row.line: row.alignments for row in rows if row.alignments}
        assemblies = [target.contigs for target in targets if not target.has_table]
        return match_alignments(files, assemblies, self.problems, self._threads) if assemblies else {}


def _joined(rows: list[_Row]) -> dict[str, list[Path]]:
    """The files that several rows give for one assembly, each once."""
    paths = {
        column: [path for row in rows for path in row.files.get(column, ())] for column in _OF_THE_ASSEMBLY
    }
    return {column: list(dict.fromkeys(found)) for column, found in paths.items() if found}
