criterion = dependency('criterion')
tests_include = include_directories('.')

subdir('support')
subdir('unit')
subdir('e2e')
subdir('browser')
subdir('race')
subdir('fuzz')
