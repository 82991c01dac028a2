catch2 = cpp.find_library('Catch2', dirs: library_dirs, required: get_option('tests'))
if not catch2.found()
  subdir_done()
endif

subdir('support')

# One program for each part: {name: {sources, dependencies}}.
suites = {}

subdir('base')

subdir('config')

subdir('storage')

foreach name, suite : suites
  program = executable(
    name + '_test',
    suite['sources'],
    dependencies: [suite['dependencies'], test_support],
  )
  test(name, program, env: {'GINEX': ginex.full_path(), 'GINEX_SOURCE': meson.project_source_root()}, depends: ginex, timeout: 900)
endforeach
