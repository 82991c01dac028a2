sample = declare_dependency(
  dependencies: dataset,
  link_with: static_library(
    'sample',
    'block.cpp',
    'draw.cpp',
    'graph.cpp',
    'growing_batch.cpp',
    'list_reader.cpp',
    'neighbor_cache.cpp',
    'node_subset.cpp',
    'sampler.cpp',
    'schedule.cpp',
    'top_scores.cpp',
    'trace.cpp',
    'vip.cpp',
    dependencies: dataset,
  ),
)
