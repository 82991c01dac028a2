cli_needs = [ingest, config, partition, cluster, run]
cli_library = static_library(
  'cli',
  'command_line.cpp',
  'config.cpp',
  'config_flags.cpp',
  'generate.cpp',
  'inspect.cpp',
  'partition.cpp',
  'predict.cpp',
  'sample.cpp',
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
