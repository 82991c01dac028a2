torch_root = get_option('torch_root') != '' ? get_option('torch_root') : prefix_path
torch_dirs = torch_root != '' ? [torch_root / 'lib'] : []
torch = [
  cpp.find_library('torch_cpu', dirs: torch_dirs),
  cpp.find_library('c10', dirs: torch_dirs),
]

# Nothing names these libraries' symbols: loading them is what gives LibTorch its CUDA operators.
torch_cuda = cpp.find_library('torch_cuda', dirs: torch_dirs, required: false)
if torch_cuda.found()
  torch += declare_dependency(
    link_args: ['-Wl,--push-state,--no-as-needed,-ltorch_cuda,-lc10_cuda,--pop-state'],
  )
endif
torch += dependency('dl')

if get_option('torch_root') != ''
  # As the first include folder, it also wins over a LibTorch under prefix_path.
  torch += declare_dependency(
    include_directories: include_directories(torch_root / 'include', is_system: true),
    link_args: ['-L' + torch_root / 'lib', '-Wl,-rpath,' + torch_root / 'lib'],
  )
endif

# Kernels are built for each instruction set that changes their speed. They keep vectors in arrays,
# which rules out those of unknown length.
kernel_targets = '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX10_2|HWY_ALL_SVE|HWY_RVV)'

# For the tests and benchmarks of the part's own headers.
model_internals = declare_dependency(
  include_directories: include_directories('.'),
  compile_args: kernel_targets,
  dependencies: [torch, highway],
)

# Highway includes these files again for each instruction set, so they are compiled alone.
kernels = static_library(
  'kernels',
  'cpu/products.cpp',
  'cpu/row_kernels.cpp',
  dependencies: [sample, model_internals],
  # Meson's bounds checks are left out of these inner loops. The sanitizer builds still have them.
  override_options: ['unity=off', 'b_ndebug=true'],
)

model = declare_dependency(
  dependencies: gather,
  link_with: static_library(
    'model',
    'cpu/affine.cpp',
    'cpu/attention.cpp',
    'cpu/cpu_backend.cpp',
    'cpu/cpu_operations.cpp',
    'cpu/edge_softmax.cpp',
    'cpu/exact_layers.cpp',
    'cpu/exact_sums.cpp',
    'cpu/feature_fold.cpp',
    'cpu/join.cpp',
    'cpu/neighbor_sums.cpp',
    'cpu/norm.cpp',
    'cpu/projection.cpp',
    'cpu/relation_attention.cpp',
    'cpu/relation_sums.cpp',
    'cpu/relational_batch.cpp',
    'cpu/sums.cpp',
    'cpu/tape.cpp',
    'cpu/uses.cpp',
    'device/choice.cpp',
    'device/cuda_driver.cpp',
    'device/device_backend.cpp',
    'device/device_operations.cpp',
    'device/features.cpp',
    'device/held_sums.cpp',
    'device/hop.cpp',
    'device/host_driver.cpp',
    'device/relational_operations.cpp',
    'device/rounded_product.cpp',
    'device/uploader.cpp',
    'gat.cpp',
    'gcn.cpp',
    'gin.cpp',
    'layer.cpp',
    'learner.cpp',
    'learner_options.cpp',
    'link_loss.cpp',
    'loss.cpp',
    'mlp.cpp',
    'network.cpp',
    'parameters.cpp',
    'relational_network.cpp',
    'safetensors.cpp',
    'sage.cpp',
    'similarity.cpp',
    'weights.cpp',
    link_whole: kernels,
    dependencies: [gather, model_internals],
  ),
)
