daemon_include = include_directories('.')

# The layers, lowest first. A folder includes only those before it.
subdir('base')
subdir('trace')
subdir('symbols')
subdir('analyze')
subdir('collect')
subdir('instrument')
subdir('serve')
subdir('export')
subdir('view')
subdir('cli')
