suites += {
  'sample': {'sources': files('sampler_test.cpp', 'vip_test.cpp'), 'dependencies': [sample]},
}
