ringtrace_exe = executable(
  'ringtrace',
  files(
    'borrowed_trace.c',
    'cflags.c',
    'enrol.c',
    'export.c',
    'fetch.c',
    'info.c',
    'info_json.c',
    'ls.c',
    'main.c',
    'messages.c',
    'options.c',
    'reading.c',
    'record.c',
    'replay.c',
    'report.c',
    'rm.c',
    'status.c',
    'stored.c',
    'tree.c',
  ),
  dependencies: [
    collect_dep,
    export_dep,
    wire_dep,
  ],
  install: true,
)

ringtraced_exe = executable(
  'ringtraced',
  files('options.c', 'ringtraced.c'),
  dependencies: serve_dep,
  install: true,
)
