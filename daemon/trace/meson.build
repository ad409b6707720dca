trace_needs = [
  base_dep,
  proto_dep,
  dependency('liburing'),
  dependency('libxxhash'),
  dependency('libzstd'),
]
trace_reading = files(
  'block_replay.c',
  'decoder.c',
  'definitions.c',
  'frame_reader.c',
  'intern.c',
  'jit.c',
  'listing.c',
  'loader.c',
  'row_loader.c',
  'signature.c',
  'spans.c',
  'summary_loader.c',
  'trace.c',
  'value_tables.c',
  'values.c',
  'wait_line.c',
  'waits.c',
  'window_loader.c',
)
trace_writing = files(
  'block_builder.c',
  'block_cut.c',
  'block_encoder.c',
  'chunk.c',
  'clock_pair.c',
  'cutter.c',
  'frame_writer.c',
  'history.c',
  'new_directory.c',
  'output.c',
  'packed_column.c',
  'recording_writer.c',
  'segment_writer.c',
  'summary_file.c',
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
