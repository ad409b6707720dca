threads = dependency('threads')

base_dep = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'error.c',
      'fd_passing.c',
      'hex.c',
      'json_writer.c',
      'kernel_file.c',
      'map.c',
      'parallel.c',
      'suggest.c',
      'text.c',
      'units.c',
      'vector.c',
      'whole_file.c',
    ),
    include_directories: daemon_include,
  ),
  include_directories: [daemon_include, root_include],
  dependencies: [threads, cc.find_library('m')],
)
