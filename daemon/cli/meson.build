command_line_sources = files('completion.c', 'help.c', 'manual.c', 'options.c')

ringtrace_exe = executable(
  'ringtrace',
  files(
    'attach.c',
    'borrowed_trace.c',
    'cflags.c',
    'enrol.c',
    'env.c',
    'export.c',
    'fetch.c',
    'frames.c',
    'info.c',
    'info_json.c',
    'info_life.c',
    'ls.c',
    'main.c',
    'messages.c',
    'muted.c',
    'ps.c',
    'reading.c',
    'record.c',
    'recording.c',
    'replay.c',
    'report.c',
    'rm.c',
    'stacks.c',
    'status.c',
    'stored.c',
    'tree.c',
  ),
  command_line_sources,
  dependencies: [
    collect_dep,
    export_dep,
    instrument_dep,
    wire_dep,
  ],
  install: true,
)

ringtraced_exe = executable(
  'ringtraced',
  files('ringtraced.c'),
  command_line_sources,
  dependencies: serve_dep,
  install: true,
)
