plan = declare_dependency(
  dependencies: sample,
  link_with: static_library(
    'plan',
    'belady.cpp',
    'lru.cpp',
    'plan.cpp',
    'planner.cpp',
    'residency.cpp',
    'static_policy.cpp',
    dependencies: sample,
  ),
)
