ingest_tests = files('arrays_test.cpp', 'importing.cpp')
if have_arrow
  ingest_tests += files('parquet_test.cpp', 'text_test.cpp')
endif
if have_arrow and libarchive.found()
  ingest_tests += files('layouts_test.cpp', 'limits_test.cpp')
endif
suites += {'ingest': {'sources': ingest_tests, 'dependencies': [ingest]}}
