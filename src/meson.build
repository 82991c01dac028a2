# A part uses only those above it.
subdir('base')

subdir('storage')

subdir('cli')
