trace_needs = [
  base_dep,
  proto_dep,
  cc.find_library('m'),
  dependency('liburing'),
  dependency('libxxhash'),
  dependency('libzstd'),
]
trace_reading = files(
  'decoder.c',
  'definitions.c',
  'frame_reader.c',
  'intern.c',
  'listing.c',
  'loader.c',
  'trace.c',
)
trace_dep = declare_dependency(
  link_with: static_library('trace', files('format.c'), trace_reading, dependencies: trace_needs),
  dependencies: trace_needs,
)
