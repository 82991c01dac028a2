suites += {'dataset': {'sources': files('dataset_test.cpp'), 'dependencies': [dataset]}}
