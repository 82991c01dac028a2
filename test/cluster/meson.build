if mpi.found()
  suites += {'cluster': {'sources': files('ranks_test.cpp'), 'dependencies': []}}
endif
