loader = declare_dependency(
  dependencies: gather,
  link_with: static_library(
    'loader',
    'cached_feed.cpp',
    'division.cpp',
    'feed.cpp',
    'held_feed.cpp',
    'layout.cpp',
    'load_costs.cpp',
    'loader.cpp',
    'planning.cpp',
    'staging.cpp',
    'superbatches.cpp',
    'sweep_feed.cpp',
    'traffic.cpp',
    dependencies: gather,
  ),
)
