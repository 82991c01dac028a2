sources = files(
  'disk.cpp',
  'failures_test.cpp',
  'growth_test.cpp',
  'invocation.cpp',
  'kills_test.cpp',
  'scenario.cpp',
  'sharing_test.cpp',
  'snapshot.cpp',
)
suites += {'faults': {'sources': sources, 'dependencies': [cli]}}
