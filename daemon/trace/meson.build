trace_needs = [
  base_dep,
  proto_dep,
  dependency('liburing'),
  dependency('libxxhash'),
  dependency('libzstd'),
]
trace_dep = declare_dependency(
  link_with: static_library('trace', files('format.c'), dependencies: trace_needs),
  dependencies: trace_needs,
)
