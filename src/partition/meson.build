metis = cpp.find_library('metis', dirs: library_dirs, required: get_option('metis'))

partition_needs = [sample, metis]
partition = declare_dependency(
  dependencies: partition_needs,
  link_with: static_library(
    'partition',
    'assignment.cpp',
    'assignment_file.cpp',
    'balance.cpp',
    'level.cpp',
    metis.found() ? 'metis.cpp' : 'metis_absent.cpp',
    'refiner.cpp',
    'renumber.cpp',
    'replication.cpp',
    'streaming.cpp',
    dependencies: partition_needs,
  ),
)
