program_options = cpp.find_library(
  'boost_program_options',
  dirs: library_dirs,
  required: get_option('tools'),
)
if not program_options.found()
  subdir_done()
endif

tool_needs = [base, program_options]
tool = declare_dependency(
  dependencies: tool_needs,
  link_with: static_library('tool', 'tool.cpp', dependencies: tool_needs),
)

# Each is built from <name>_benchmark.cpp: {name: the parts that it measures}.
benchmarks = {
  'device': [storage],
  'sampling': [plan],
}

foreach name, parts : benchmarks
  executable(name + '_benchmark', name + '_benchmark.cpp', dependencies: [parts, tool])
endforeach
