ingest_sources = files(
  'distinct_names.cpp',
  'edges.cpp',
  'feature_plan.cpp',
  'feature_scan.cpp',
  'feature_write.cpp',
  'generate.cpp',
  'id_list.cpp',
  'id_table.cpp',
  'import.cpp',
  'label_plan.cpp',
  'label_write.cpp',
  'layouts.cpp',
  'node_census.cpp',
  'node_data.cpp',
  'node_table.cpp',
  'nodes.cpp',
  'preprocess.cpp',
  'profile.cpp',
  'raw_graph.cpp',
  'recipe.cpp',
  'report.cpp',
  'row_sink.cpp',
  'split_tables.cpp',
  'splits.cpp',
  'synthetic_graph.cpp',
)
ingest_needs = [dataset]

subdir('formats')

ingest = declare_dependency(
  dependencies: ingest_needs,
  link_with: static_library('ingest', ingest_sources, dependencies: ingest_needs),
)
