suites += {'config': {'sources': files('config_test.cpp'), 'dependencies': [config, storage]}}
