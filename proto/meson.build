protoc_c = find_program('protoc-c')
protobuf_c = dependency('libprotobuf-c')

# Each schema, with those that it imports.
schema_deps = {}
foreach schema : [['trace', []], ['inquiry', ['trace']], ['service', []], ['control', ['service']]]
  name = schema[0]
  imported_files = []
  needs = [protobuf_c]
  foreach imported : schema[1]
    imported_files += imported + '.proto'
    needs += schema_deps[imported]
  endforeach
  generated = custom_target(
    name + '.pb-c',
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    depend_files: imported_files,
    command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
  schema_deps += {
    name: declare_dependency(
      link_with: static_library(name + '-proto', generated, dependencies: needs),
      sources: generated[1],
      include_directories: root_include,
      dependencies: needs,
    ),
  }
endforeach

proto_dep = schema_deps['trace']
inquiry_proto_dep = schema_deps['inquiry']
service_proto_dep = schema_deps['service']
control_proto_dep = schema_deps['control']
