<tool id="metabat_rs" name="metabat-rs" version="@TOOL_VERSION@+galaxy0" profile="23.0" license="MIT">
    <description>sorts the contigs of a metagenome into bins</description>
    <macros>
        <token name="@TOOL_VERSION@">0.1.0</token>
    </macros>
    <requirements>
        <requirement type="package" version="@TOOL_VERSION@">metabat-rs</requirement>
    </requirements>
    <version_command>metabat-rs --version</version_command>
    <command detect_errors="exit_code"><![CDATA[
#import re
## Bins and samples are named after their files. Each link has its own folder, since names may repeat.
#set $links = []
#for $number, $dataset in enumerate([$assembly] + [$file for $file in $coverage if $file])
    #set $name = re.sub(r'[^\w.-]+', '_', str($dataset.element_identifier))[:60].strip('.') or 'unnamed'
    #silent $links.append('input%d/%s' % ($number, $name))
    mkdir input$number && ln -s '$dataset' '$links[-1]' &&
#end for
metabat-rs bin
#for $link in $links
    '$link'
#end for
    --out results
    --threads "\${GALAXY_SLOTS:-1}"
    --preset $preset
    --min-contig $min_contig
    --min-bin-size $min_bin_size
    ]]></command>
    <inputs>
        <param name="assembly" type="data" format="fasta,fasta.gz" label="Assembly"/>
        <param name="coverage" type="data" format="unsorted.bam,bam,sam,cram,tabular" multiple="true" optional="true"
            label="Alignments or depth tables" help="Each sample's reads, mapped to this assembly. More samples give better bins."/>
        <param argument="--preset" type="select" label="Preset" help="Sensitive presets bin more contigs. Specific presets make purer bins.">
            <option value="very-sensitive">very sensitive</option>
            <option value="sensitive" selected="true">sensitive</option>
            <option value="specific">specific</option>
            <option value="very-specific">very specific</option>
        </param>
        <param argument="--min-contig" type="integer" value="1000" min="0" label="Shortest contig, in bases"/>
        <param argument="--min-bin-size" type="integer" value="200000" min="0" label="Smallest bin, in bases"/>
    </inputs>
    <outputs>
        <collection name="bins" type="list" label="${tool.name} on ${on_string}: bins">
            <discover_datasets pattern="(?P&lt;designation&gt;.+)\.fa" directory="results/bins" format="fasta"/>
        </collection>
        <data name="quality" format="tabular" from_work_dir="results/bins.tsv" label="${tool.name} on ${on_string}: quality of bins"/>
        <data name="abundance" format="tabular" from_work_dir="results/abundance.tsv" label="${tool.name} on ${on_string}: abundance"/>
        <data name="contig2bin" format="tabular" from_work_dir="results/contig2bin.tsv" label="${tool.name} on ${on_string}: contig to bin"/>
        <data name="report" format="html" from_work_dir="results/report.html" label="${tool.name} on ${on_string}: report"/>
    </outputs>
    <tests>
        <!-- `metabat-rs demo -o test-data` makes the files. -->
        <test expect_num_outputs="5">
            <param name="assembly" value="contigs.fa"/>
            <param name="coverage" value="sample1.bam,sample2.bam,sample3.bam"/>
            <output_collection name="bins" type="list" count="6"/>
            <output name="abundance">
                <assert_contents>
                    <has_text text="depth_sample3.bam"/>
                    <has_text text="contigs_bin_006"/>
                </assert_contents>
            </output>
        </test>
    </tests>
    <help><![CDATA[
metabat-rs sorts the contigs of a metagenome assembly into bins, which are candidates for metagenome-assembled
genomes (MAGs). It uses their composition, their depth in each sample, and marker genes.

The table of quality gives each bin's estimated completeness and contamination. These estimates use evidence that
also guides the binning. Check bins with an independent tool, such as CheckM2, before you publish them.

The report needs JavaScript. If Galaxy shows an empty page, download the report and open it in your browser.

The rules for depth come from MetaBAT, whose paper is cited here. This is a separate program.
    ]]></help>
    <citations>
        <citation type="doi">10.7717/peerj.1165</citation>
    </citations>
</tool>
