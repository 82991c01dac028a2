suites += {
  'model': {
    'sources': files(
      'device_test.cpp',
      'exact_layers_test.cpp',
      'kernels_test.cpp',
      'learner_test.cpp',
      'models_test.cpp',
      'reference.cpp',
      'rig.cpp',
    ),
    'dependencies': [model, model_internals],
  },
}
