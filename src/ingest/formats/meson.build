ingest_sources += files(
  'array_table.cpp',
  'cells.cpp',
  'column_names.cpp',
  'edge_directions.cpp',
  'encoding.cpp',
  'foreign_formats.cpp',
  'input.cpp',
  'integer_lines.cpp',
  'joined_tables.cpp',
  'json_table.cpp',
  'line_blocks.cpp',
  'long_pickles.cpp',
  'matrix_market_table.cpp',
  'pickle.cpp',
  'pickled_arrays.cpp',
  'raw_array.cpp',
  'readers.cpp',
  'shards.cpp',
  'sparse_table.cpp',
  'spelling.cpp',
  'raw_table.cpp',
  'text_header.cpp',
  'text_layout.cpp',
  'text_sample.cpp',
  'text_table.cpp',
  'torch_file.cpp',
)

# glibc has iconv built in; a prefix may bring GNU's, whose header then needs its library.
ingest_needs += cpp.find_library('iconv', dirs: library_dirs, required: false)

libarchive = cpp.find_library('archive', dirs: library_dirs, required: get_option('libarchive'))
ingest_needs += libarchive
ingest_sources += files(libarchive.found() ? 'archive_libarchive.cpp' : 'archive_absent.cpp')

if have_arrow
  ingest_needs += arrow
  ingest_sources += files(
    'arrow_cells.cpp',
    'csv_arrow.cpp',
    'pandas_index.cpp',
    'parquet_pages.cpp',
    'parquet_table.cpp',
  )
else
  ingest_sources += files('arrow_absent.cpp')
endif
