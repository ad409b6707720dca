subdir('il')
