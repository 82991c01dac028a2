gather = declare_dependency(
  dependencies: plan,
  link_with: static_library(
    'gather',
    'feature_cache.cpp',
    'missed_rows.cpp',
    'planned_rows.cpp',
    'sweep.cpp',
    dependencies: plan,
  ),
)
