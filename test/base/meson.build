suites += {'base': {'sources': files('base_test.cpp'), 'dependencies': [base]}}
