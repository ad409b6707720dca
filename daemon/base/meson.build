threads = dependency('threads')

base_dep = declare_dependency(
  link_with: static_library(
    'base',
    files('error.c', 'map.c', 'suggest.c', 'text.c', 'units.c', 'vector.c'),
    include_directories: daemon_include,
  ),
  include_directories: [daemon_include, root_include],
  dependencies: threads,
)
