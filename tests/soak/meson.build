# Too short to judge memory by. It keeps the soak in step with the commands that it runs.
test(
  'soak',
  find_program('run'),
  args: ['--minutes', '0.1', '--ringtrace', ringtrace_exe],
  depends: [ringtraced_exe, tls_module, agent_native, agent_clr, agent_archives],
  suite: ['soak', 'plain'],
  timeout: 300,
)
