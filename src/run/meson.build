run_needs = [task, model, loader]
run = declare_dependency(
  dependencies: run_needs,
  link_with: static_library(
    'run',
    'automatic_settings.cpp',
    'experiment_record.cpp',
    'history.cpp',
    'model_check.cpp',
    'output_file.cpp',
    'run_checks.cpp',
    'run_fit.cpp',
    'run_folder.cpp',
    'run_record.cpp',
    'speed_limit.cpp',
    'suitable_settings.cpp',
    'summary.cpp',
    'summary_text.cpp',
    dependencies: run_needs,
  ),
)
