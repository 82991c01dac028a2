suites += {
  'report': {
    'sources': files('../run/project.cpp', 'experiment_test.cpp', 'report_test.cpp'),
    'dependencies': [report],
  },
}
