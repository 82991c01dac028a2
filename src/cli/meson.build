ginex = executable(
  'ginex',
  'command_line.cpp',
  'config.cpp',
  'config_flags.cpp',
  'generate.cpp',
  'main.cpp',
  'partition.cpp',
  dependencies: [
    ingest,
    config,
    partition,
    cluster,
    storage,
  ],
  cpp_args: '-DGINEX_VERSION="@0@"'.format(meson.project_version()),
  install: true,
)
