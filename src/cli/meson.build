cli_needs = [ingest, config, partition, cluster, run, report]
cli_library = static_library(
  'cli',
  'command_line.cpp',
  'config.cpp',
  'config_flags.cpp',
  'generate.cpp',
  'inspect.cpp',
  'partition.cpp',
  'predict.cpp',
  'report.cpp',
  'sample.cpp',
  'sweep.cpp',
  'train.cpp',
  'preprocess.cpp',
  dependencies: cli_needs,
  cpp_args: '-DGINEX_VERSION="@0@"'.format(meson.project_version()),
)
cli = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: cli_needs,
  link_with: cli_library,
)
ginex = executable('ginex', 'main.cpp', dependencies: cli, install: true)
