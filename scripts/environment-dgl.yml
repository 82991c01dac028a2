# The peer that scripts/benchmark runs from memory as GraphBolt.
channels:
  - conda-forge
dependencies:
  - dgl=2.3.0=py311*
  - numpy=1.26.4
  - python=3.11.17
  - pytorch=2.3.1=cpu_mkl*
  - torchdata=0.7.1
