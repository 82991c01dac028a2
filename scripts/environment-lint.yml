# The linters. scripts/lint installs them; building and running ginex does not need them.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - mypy=2.3.0
  - ruff=0.16.9
  - shellcheck=0.11.0
