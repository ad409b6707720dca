ringtrace_exe = executable(
  'ringtrace',
  files(
    'cflags.c',
    'export.c',
    'info.c',
    'info_json.c',
    'main.c',
    'messages.c',
    'options.c',
    'reading.c',
    'record.c',
    'replay.c',
    'report.c',
    'tree.c',
  ),
  dependencies: [
    collect_dep,
    export_dep,
  ],
  install: true,
)
