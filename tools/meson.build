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

onednn = cpp.find_library('dnnl', dirs: library_dirs, required: get_option('onednn'))
product_times = declare_dependency(
  sources: ['product_times.cpp', onednn.found() ? 'onednn_product.cpp' : 'no_onednn_product.cpp'],
  dependencies: onednn,
)

# Each is built from <name>_benchmark.cpp: {name: the parts that it measures}.
benchmarks = {
  'device': [storage],
  'sampling': [plan],
  'kernels': [model, model_internals, product_times],
}

foreach name, parts : benchmarks
  executable(name + '_benchmark', name + '_benchmark.cpp', dependencies: [parts, tool])
endforeach
