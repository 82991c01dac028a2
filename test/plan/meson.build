suites += {'plan': {'sources': files('planner_test.cpp'), 'dependencies': [plan]}}
