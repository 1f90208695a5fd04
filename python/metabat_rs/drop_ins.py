"""The MetaBAT commands that have a stand-in."""

# Each command's module in `compat/`, and its summary.
DROP_INS = {
    "metabat2": ("metabat2", "stand in for metabat2, with the default method"),
    "metabat1": ("metabat1", "stand in for metabat1, with the medoid method"),
    "jgi_summarize_bam_contig_depths": ("jgi", "stand in for MetaBAT's depth tool"),
    "runMetaBat.sh": ("run_metabat", "stand in for MetaBAT's script: depths, then bins"),
}
