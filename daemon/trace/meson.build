trace_needs = [
  base_dep,
  proto_dep,
  dependency('liburing', version: '>=2.3'),
  dependency('libxxhash'),
  dependency('libzstd'),
]
trace_reading = files(
  'column.c',
  'signature.c',
  'spans.c',
  'trace.c',
  'value_tables.c',
  'read/decoder.c',
  'read/definitions.c',
  'read/frame_reader.c',
  'read/intern.c',
  'read/jit.c',
  'read/listing.c',
  'read/loader.c',
  'read/row_loader.c',
  'read/summary_loader.c',
  'read/values.c',
  'read/wait_line.c',
  'read/waits.c',
  'read/window_loader.c',
  'write/block_replay.c',
)
trace_writing = files(
  'write/block_builder.c',
  'write/block_cut.c',
  'write/block_encoder.c',
  'write/chunk.c',
  'write/clock_pair.c',
  'write/cutter.c',
  'write/frame_writer.c',
  'write/history.c',
  'write/new_directory.c',
  'write/output.c',
  'write/packed_column.c',
  'write/recording_writer.c',
  'write/segment_writer.c',
  'write/summary_file.c',
)
trace_dep = declare_dependency(
  link_with: static_library(
    'trace',
    [files('format.c'), trace_reading, trace_writing],
    # The codec's loops are written to be vectorized, which gcc does at -O2 only if asked.
    c_args: cc.get_supported_arguments('-fvect-cost-model=dynamic'),
    dependencies: trace_needs,
  ),
  dependencies: trace_needs,
)
