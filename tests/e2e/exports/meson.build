test(
  'e2e-exports',
  executable(
    'e2e-exports',
    files('marks.c', 'names.c', 'output.c', 'processes.c', 'readers.c', 'totals.c', 'untimed.c'),
    files('../../unit/analyze/model.c', '../../unit/trace/script.c'),
    dependencies: [analyze_dep, e2e_harness_dep],
  ),
  depends: [ringtrace_exe, agent_native, agent_archives],
  suite: 'e2e',
  timeout: 300,
)
