ginex = executable(
  'ginex',
  'command_line.cpp',
  'main.cpp',
  dependencies: [
    storage,
  ],
  cpp_args: '-DGINEX_VERSION="@0@"'.format(meson.project_version()),
  install: true,
)
