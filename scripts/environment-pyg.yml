# The peer that scripts/benchmark runs as PyG, from memory and over memory-mapped files.
channels:
  - conda-forge
dependencies:
  - pyg-lib=0.4.0
  - python=3.11.17
  - pytorch=2.7.1=cpu_mkl*
  - pytorch_geometric=2.7.0
  - pytorch_sparse=0.6.18
  - safetensors=0.8.0
