suites += {'partition': {'sources': files('partition_test.cpp'), 'dependencies': [partition]}}
