ringtrace_exe = executable(
  'ringtrace',
  files(
    'main.c',
    'messages.c',
    'options.c',
  ),
  dependencies: [
    base_dep,
  ],
  install: true,
)
