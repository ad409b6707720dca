protoc_c = find_program('protoc-c')
protobuf_c = dependency('libprotobuf-c')

trace_pb = custom_target(
  'trace.pb-c',
  input: 'trace.proto',
  output: ['trace.pb-c.c', 'trace.pb-c.h'],
  command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
proto_dep = declare_dependency(
  link_with: static_library('proto', trace_pb, dependencies: protobuf_c),
  sources: trace_pb[1],
  include_directories: root_include,
  dependencies: protobuf_c,
)

service_pb = custom_target(
  'service.pb-c',
  input: 'service.proto',
  output: ['service.pb-c.c', 'service.pb-c.h'],
  command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
service_proto_dep = declare_dependency(
  link_with: static_library('service-proto', service_pb, dependencies: protobuf_c),
  sources: service_pb[1],
  include_directories: root_include,
  dependencies: protobuf_c,
)

control_pb = custom_target(
  'control.pb-c',
  input: 'control.proto',
  output: ['control.pb-c.c', 'control.pb-c.h'],
  depend_files: 'service.proto',
  command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
control_proto_dep = declare_dependency(
  link_with: static_library('control-proto', control_pb, dependencies: service_proto_dep),
  sources: control_pb[1],
  dependencies: service_proto_dep,
)
