suites += {'cli': {'sources': files('command_line_test.cpp'), 'dependencies': []}}
