# MPICH's pkg-config file names libraries that conda-forge does not ship, so link it directly.
mpi = cpp.find_library('mpi', dirs: library_dirs, required: get_option('mpi'))

cluster_needs = [storage, mpi]
cluster = declare_dependency(
  dependencies: cluster_needs,
  link_with: static_library(
    'cluster',
    'group.cpp',
    mpi.found() ? 'mpi_transport.cpp' : 'mpi_absent.cpp',
    'world.cpp',
    dependencies: cluster_needs,
  ),
)
