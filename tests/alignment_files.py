"""Writes small alignment files, and computes their depths the slow way."""

import random
import re
import struct
import zlib
from dataclasses import dataclass, field

import numpy as np
import pysam

END_MARKER_BYTES = 28


@dataclass
class Read:
    contig: str
    start: int
    cigar: str = "100M"
    tags: dict = field(default_factory=lambda: {"NM": 0})
    flag: int = 0
    mapq: int = 60
    quality: int | list | None = 40
    letters: str | None = None
    mate: tuple[str, int] | None = None

    def count(self, kinds):
        return sum(size for size, kind in self.operations() if kind in kinds)

    def operations(self):
        return [(int(size), kind) for size, kind in re.findall(r"(\d+)(\D)", self.cigar)]


def write(path, contigs, reads, **options):
    """The format follows the suffix. The header claims a sort order whatever the truth."""
    header = {
        "HD": {"VN": "1.6", "SO": "coordinate"},
        "SQ": [{"SN": n, "LN": size} for n, size in contigs.items()],
    }
    mode = {".bam": "wb", ".cram": "wc", ".sam": "w"}[path.suffix]
    with pysam.AlignmentFile(path, mode, **{"header": header, **options}) as file:
        for number, read in enumerate(reads):
            record = pysam.AlignedSegment(file.header)
            record.query_name, record.flag, record.mapping_quality = f"r{number}", read.flag, read.mapq
            record.reference_name, record.reference_start = read.contig, read.start
            if read.mate:
                record.next_reference_name, record.next_reference_start = read.mate
            record.cigarstring = read.cigar
            stored = read.count("MIS=X")
            record.query_sequence = "A" * stored if read.letters is None else read.letters
            if read.quality is not None and record.query_sequence:
                is_one = isinstance(read.quality, int)
                record.query_qualities = [read.quality] * stored if is_one else read.quality
            record.set_tags(list(read.tags.items()))
            file.write(record)
    return path


def bgzf(data, block_bytes=60_000):
    """Cuts blocks with no regard to records, as some writers do."""
    pieces = [data[at : at + block_bytes] for at in range(0, len(data), block_bytes)]
    blocks = []
    for piece in [*pieces, b""]:
        packed = zlib.compress(piece, 1, wbits=-15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        blocks.append(header + packed + struct.pack("<II", zlib.crc32(piece), len(piece)))
    return b"".join(blocks)


def random_reads(contigs, count, seed):
    """Short reads of every kind, sorted. They crowd on some contigs and are sparse on others."""
    draw = random.Random(seed)
    shapes = ["100M", "20S80M", "50M2I48M", "40M3D60M", "30M50N70M", "60=1X39=", "10=5X85=", "5H50M1P50M9S"]
    roomy = [name for name, length in contigs.items() if length >= 150]
    reads = []
    for name in draw.choices(roomy, [3.0**-rank for rank in range(len(roomy))], k=count):
        read = Read(name, 0, draw.choice(shapes), mapq=draw.choice([0, 9, 10, 60]))
        read.start = draw.randint(0, contigs[name] - read.count("MDN=X"))
        read.flag = draw.choice([0, 0, 0, 16, 99, 4, 256, 512, 1024, 2048])
        read.tags = {
            "XZ": "text",
            "XB": [1, 300],
            "XF": 0.5,
            "NM": read.count("IDX") + draw.choice([0, 1, 4]),
        }
        reads.append(read)
    return sorted(reads, key=lambda read: (roomy.index(read.contig), read.start))


def slow_depths(contigs, reads, min_identity=97, trim=75, min_mapq=0, whole_read=False):
    """Each contig's mean and variance, for short reads with an NM tag."""
    depths = {name: np.zeros(length) for name, length in contigs.items()}
    for read in reads:
        aligned, gaps = read.count("M=X"), read.count("ID")
        wrong = read.tags["NM"] - gaps if "M" in read.cigar else read.count("X")
        columns = aligned + gaps + whole_read * read.count("SH")
        if read.flag & 0x704 or read.mapq < min_mapq or 100 * (aligned - wrong) < min_identity * columns:
            continue
        position = read.start
        for size, kind in read.operations():
            depths[read.contig][position : position + size] += kind in "M=X"
            position += size * (kind in "MDN=X")
    windows = [d[trim : len(d) - trim] if len(d) > 2 * trim + 1 else d for d in depths.values()]
    return [w.mean() for w in windows], [w.var(ddof=1) if len(w) > 1 else 0 for w in windows]
