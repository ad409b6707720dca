test(
  'e2e-waits',
  executable(
    'e2e-waits',
    files('../attach/attaching.c', 'causes.c', 'managed.c', 'many_threads.c', 'native.c'),
    dependencies: service_harness_dep,
  ),
  depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr, agent_archives],
  suite: ['e2e', 'waits'],
  timeout: 300,
)
