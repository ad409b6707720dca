test(
  'e2e-values',
  executable(
    'e2e-values',
    files(
      '../attach/attaching.c',
      '../exports/readers.c',
      'answers.c',
      'hazards.c',
      'managed.c',
      'native.c',
      'random.c',
      'shown.c',
    ),
    dependencies: service_harness_dep,
  ),
  depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr, agent_archives],
  suite: ['e2e', 'values'],
  timeout: 300,
)
