"""`metabat-rs jgi_summarize_bam_contig_depths`."""

import sys
from collections.abc import Sequence

import metabat_rs
from metabat_rs import presets
from metabat_rs.compat.parser import Parser, notice, threads_allowed


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    if not arguments:
        # MetaBAT's own runMetaBat.sh calls this without arguments, and needs it to succeed.
        parser.print_help()
        return 0
    args = parser.parse_intermixed_args(arguments)
    # Not at the top, since it loads NumPy.
    from metabat_rs.compat.depth_rules import depth_rules
    from metabat_rs.compat.paired_contigs import read_and_write_pairs

    if args.weightMapQual:
        notice("--weightMapQual")
    rules = depth_rules(
        parser,
        args.percentIdentity,
        pairs=bool(args.pairedContigs),
        min_mapq=args.minMapQual,
        trim=0 if args.includeEdgeBases else args.maxEdgeBases,
        matches_only=args.noIntraDepthVariance,
    )
    threads, fasta = threads_allowed(), args.referenceFasta
    files = list(map(metabat_rs.SampleFile.parse, args.files))
    with metabat_rs.Staging(inputs=filter(None, [*files, fasta])) as staging:
        pairs = staging.file(args.pairedContigs) if args.pairedContigs else None
        draft = staging.file(args.outputDepth)
        assembly = metabat_rs.read_assembly(fasta, threads=threads) if fasta else None
        sources = read_and_write_pairs(files, assembly, rules, pairs, threads) if pairs else args.files
        coverage = metabat_rs.read_coverage(sources, assembly, rules=rules, threads=threads)
        table = coverage.of_length(args.minContigLength)
        table.write(draft, variance=not args.noIntraDepthVariance, links=False, threads=threads)
    for sample in coverage.samples:
        if sample.reads is not None:
            counts = f"{sample.reads} reads and {sample.kept_reads} readsWellMapped"
            print(f"Thread 0 finished: {sample.name} with {counts}", file=sys.stderr)
    return 0


def _parser() -> Parser:
    parser = Parser("jgi_summarize_bam_contig_depths", description="Write a depth table from alignments.")
    add = parser.add_argument
    add("files", metavar="BAM", nargs="+", help="BAM, SAM or CRAM, in any order; - is standard input")
    add("--outputDepth", metavar="FILE", default="-", help="the table (default: standard output)")
    identity = f"for every read (default: {presets.MIN_IDENTITY:g}, less a long read's expected errors)"
    add("--percentIdentity", metavar="N", type=float, help=identity)
    add("--noIntraDepthVariance", action="store_true", help="no variances; substituted bases get no depth")
    add("--minMapQual", metavar="N", type=int, default=0, help="lowest MAPQ that counts")
    add("--weightMapQual", metavar="W", type=float, default=0, help="accepted without effect")
    add("--includeEdgeBases", action="store_true", help="do not trim the contigs' ends")
    add("--maxEdgeBases", metavar="N", type=int, default=presets.EDGE_TRIM, help="bases trimmed at each end")
    add("--minContigLength", metavar="N", type=int, default=1, help="shorter contigs get no row")
    add("--referenceFasta", metavar="FASTA", help="the assembly: checks the files, and decodes CRAM")
    add(
        "--pairedContigs", metavar="FILE", help="also write the contigs that read pairs link, for metabat1 -p"
    )
    for flag in "--minContigDepth", "--gcWindow", "--shredLength", "--shredDepth":
        parser.ignore(flag)
    parser.ignore("--checkpoint", takes_value=False)
    extras = "--showDepth", "--outputGC", "--outputKmers", "--outputReadStats"
    parser.refuse(
        *extras, "--unmappedFastq", because="only the depth table and the paired contigs are written"
    )
    return parser
