process METABATRS {
    tag "${meta.id}"
    label 'process_medium'

    // Neither is published. docs/install.md says how to build them and point to them.
    conda "${moduleDir}/environment.yml"
    container "metabat-rs:0.1.0"

    input:
    // The script finds the files by folder, so their names never become shell code, and may repeat.
    tuple val(meta), path(assembly, stageAs: 'assembly/*'), path(coverage, stageAs: 'coverage????/*')

    output:
    tuple val(meta), path("${prefix}_binning/bins/*.fa.gz"), emit: bins, optional: true
    tuple val(meta), path("${prefix}_binning/contig2bin.tsv"), emit: contig2bin
    tuple val(meta), path("${prefix}_binning/*_mqc.json"), emit: multiqc
    tuple val(meta), path("${prefix}_binning"), emit: results
    tuple val("${task.process}"), val('metabat-rs'), eval("metabat-rs --version | cut -d ' ' -f 2"), topic: versions, emit: versions_metabatrs

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = "${task.ext.prefix ?: meta.id}".replaceAll('[^A-Za-z0-9_.-]', '_')
    """
    shopt -s dotglob nullglob
    metabat-rs bin assembly/* coverage????/* \\
        --name=${prefix} \\
        --out=${prefix}_binning \\
        --threads ${task.cpus} \\
        --gzip \\
        ${args}
    """

    stub:
    prefix = "${task.ext.prefix ?: meta.id}".replaceAll('[^A-Za-z0-9_.-]', '_')
    """
    mkdir -p ./${prefix}_binning/bins
    echo "" | gzip > ./${prefix}_binning/bins/${prefix}_bin_001.fa.gz
    touch ./${prefix}_binning/contig2bin.tsv ./${prefix}_binning/${prefix}_mqc.json
    """
}
