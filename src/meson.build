# A part uses only those above it.
subdir('base')

subdir('config')

subdir('storage')

subdir('dataset')
subdir('ingest')

subdir('sample')

subdir('partition')

subdir('cluster')

subdir('model')

subdir('run')

subdir('cli')
