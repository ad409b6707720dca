criterion = dependency('criterion')

subdir('unit')
