ginex = executable(
  'ginex',
  'command_line.cpp',
  'main.cpp',
  dependencies: [
    storage,
  ],
  install: true,
)
