suites += {
  'loader': {
    'sources': files('loader_test.cpp', 'memory_plan_test.cpp', 'saved_work_test.cpp'),
    'dependencies': [loader, declare_dependency(include_directories: '../../src/loader')],
  },
}
