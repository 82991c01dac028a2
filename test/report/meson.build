suites += {
  'report': {
    'sources': files('experiment_test.cpp', 'report_test.cpp', 'terminal_test.cpp'),
    'dependencies': [experiment, report],
  },
}
