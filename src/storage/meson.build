storage_needs = [base, libaio, xxhash, highway_sort]
storage = declare_dependency(
  dependencies: storage_needs,
  link_with: static_library(
    'storage',
    'aio_engine.cpp',
    'array_file.cpp',
    'artifact.cpp',
    'artifact_writer.cpp',
    'atomic_file.cpp',
    'checksum.cpp',
    'external_sort.cpp',
    'file.cpp',
    'manifest.cpp',
    'mapping.cpp',
    'npy.cpp',
    'pread_engine.cpp',
    'row_reader.cpp',
    'row_set.cpp',
    'system_calls.cpp',
    dependencies: storage_needs,
  ),
)
