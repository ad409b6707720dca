test(
  'e2e-limits',
  executable(
    'e2e-limits',
    files('../../../agent-clr/names/text.c', '../../unit/trace/script.c'),
    files('../attach/attaching.c', '../service/raw.c', '../service/shelf.c', '../stacks/standing.c'),
    files('capped.c', 'choices.c', 'managed.c', 'names.c', 'processes.c', 'rules.c'),
    files('bursts.c', 'service.c', 'traces.c'),
    dependencies: [service_harness_dep, serve_dep],
  ),
  depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr],
  # A sanitizer needs more address space than the caps allow.
  suite: ['e2e', 'plain'],
  timeout: 300,
)

test('limits-table', find_program('../../checks/limits.py'), suite: 'plain')
