suites += {'base': {'sources': files('base_test.cpp', 'machine_test.cpp'), 'dependencies': [base]}}
