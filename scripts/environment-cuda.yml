# What scripts/setup --cuda installs in place of the packages of these names in environment.yml.
channels:
  - conda-forge
dependencies:
  - libparquet=24.0.0
  - libtorch=2.10.0=cuda129*
