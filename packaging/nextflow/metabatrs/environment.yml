---
channels:
  - conda-forge
  - bioconda
dependencies:
  - metabat-rs=0.1.0
