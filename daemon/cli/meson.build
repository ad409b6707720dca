ringtrace_exe = executable(
  'ringtrace',
  files(
    'export.c',
    'info.c',
    'info_json.c',
    'main.c',
    'messages.c',
    'options.c',
    'reading.c',
    'replay.c',
    'report.c',
    'tree.c',
  ),
  dependencies: [
    export_dep,
  ],
  install: true,
)
