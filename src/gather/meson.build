gather = declare_dependency(
  dependencies: [plan, cluster],
  link_with: static_library(
    'gather',
    'feature_cache.cpp',
    'feature_store.cpp',
    'missed_rows.cpp',
    'planned_rows.cpp',
    'row_exchange.cpp',
    'sweep.cpp',
    dependencies: [plan, cluster],
  ),
)
