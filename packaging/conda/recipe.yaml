context:
  version: "0.1.0"

recipe:
  name: metabat-rs
  version: ${{ version }}

about:
  summary: A fast metagenome binner that needs no database, GPU or tuning
  license: MIT

outputs:
  - package:
      name: metabat-rs
    source:
      path: ../..
    build:
      script: python -m pip install --no-deps --no-build-isolation --verbose .
      python:
        version_independent: true
        entry_points:
          - metabat-rs = metabat_rs.__main__:main
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ stdlib('c') }}
        - rust >=1.90
      host:
        - python 3.11.*
        - python-abi3
        - maturin >=1.9.4,<2
        - pip
      run:
        - python >=3.11
        - numpy >=1.23.2
        - pysam >=0.21
    tests:
      - script: metabat-rs demo
    about:
      license_file: LICENSE

  # A package of its own, so that metabat-rs can be installed beside MetaBAT.
  - package:
      name: metabat-rs-shims
    build:
      script: python -m metabat_rs shims "$PREFIX/bin"
    requirements:
      host:
        - ${{ pin_subpackage('metabat-rs', exact=True) }}
      run:
        - ${{ pin_subpackage('metabat-rs', exact=True) }}
      run_constraints:
        # No version is this low, so the two are never installed together.
        - metabat2 <0a0
    tests:
      - script:
          - metabat-rs demo
          - jgi_summarize_bam_contig_depths --outputDepth depth.txt demo/*.bam
          - metabat2 -i demo/contigs.fa -a depth.txt -o bin
          - test -s bin.6.fa
    about:
      summary: MetaBAT's command names, answered by metabat-rs
