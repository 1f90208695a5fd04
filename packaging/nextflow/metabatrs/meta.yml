name: metabatrs
description: Sort the contigs of a metagenome assembly into bins
keywords: [binning, metagenomics, MAG]
tools:
  - metabat-rs:
      description: A fast metagenome binner that needs no database, GPU or tuning
      licence: [MIT]
input:
  - - meta: &meta
        type: map
        description: A map such as `[ id:'lake' ]`. The id starts the names of the output folder and of the bins
    - assembly:
        type: file
        description: The contigs as FASTA, which may be compressed
    - coverage:
        type: file
        description: BAM, SAM or CRAM files and depth tables, without indexes. The list may be empty
output:
  bins:
    - - meta: *meta
      - ${prefix}_binning/bins/*.fa.gz:
          type: file
          description: A FASTA file for each bin
  contig2bin:
    - - meta: *meta
      - ${prefix}_binning/contig2bin.tsv:
          type: file
          description: Each binned contig and its bin, for DAS Tool or Binette
  multiqc:
    - - meta: *meta
      - ${prefix}_binning/*_mqc.json:
          type: file
          description: A row for MultiQC
  results:
    - - meta: *meta
      - ${prefix}_binning:
          type: directory
          description: All results, with the report and the tables of quality and abundance
  versions_metabatrs: &versions
    - - ${task.process}:
          type: string
          description: The process
      - metabat-rs:
          type: string
          description: The tool
      - metabat-rs --version | cut -d ' ' -f 2:
          type: eval
          description: Its version
topics:
  versions: *versions
