suites += {'loader': {'sources': files('loader_test.cpp'), 'dependencies': [loader]}}
