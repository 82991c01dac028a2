suites += {
  'storage': {
    'sources': files(
      'artifact_test.cpp',
      'external_sort_test.cpp',
      'file_test.cpp',
      'row_reader_test.cpp',
    ),
    'dependencies': [storage],
  },
}
