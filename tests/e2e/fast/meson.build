test(
  'e2e-fast',
  executable(
    'e2e-fast',
    files('../attach/attaching.c', '../dotnet/programs.c', '../dotnet/resident.c'),
    files('calls.c', 'times.c', 'untimed.c'),
    dependencies: service_harness_dep,
  ),
  depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr, agent_archives],
  suite: 'e2e',
  timeout: 300,
)
