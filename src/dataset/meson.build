dataset_needs = [storage, highway]
dataset = declare_dependency(
  dependencies: dataset_needs,
  link_with: static_library(
    'dataset',
    'dataset.cpp',
    'dataset_info.cpp',
    'dataset_writer.cpp',
    'describe.cpp',
    'elements.cpp',
    'node_ids.cpp',
    'part_writers.cpp',
    dependencies: dataset_needs,
  ),
)
