ingest_needs = [dataset]
ingest = declare_dependency(
  dependencies: ingest_needs,
  link_with: static_library('ingest', 'generate.cpp', 'synthetic_graph.cpp', dependencies: ingest_needs),
)
