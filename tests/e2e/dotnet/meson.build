dotnet_suites = {
  'dotnet': files(
    'async.c',
    'attach.c',
    'exceptions.c',
    'jit.c',
    'jit_listing.c',
    'mixed.c',
    'stacks.c',
    'summary.c',
  ),
  # These try the agent, which no build gives sanitizers.
  'dotnet-agent': files(
    'attach_access.c',
    'attach_cycles.c',
    'attach_hazards.c',
    'hosts.c',
    'il.c',
    'names.c',
    'obstacles.c',
    'real_code.c',
    'runtime.c',
    'selection.c',
    '../stacks/standing.c',
  ),
}

foreach name, sources : dotnet_suites
  test(
    'e2e-' + name,
    executable(
      'e2e-' + name,
      sources,
      files('../attach/attaching.c', 'programs.c', 'resident.c'),
      dependencies: service_harness_dep,
    ),
    depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr],
    suite: ['e2e', 'dotnet'] + (name == 'dotnet-agent' ? ['plain'] : []),
    priority: 1,
    timeout: 600,
  )
endforeach
