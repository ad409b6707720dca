e2e_dotnet = executable(
  'e2e-dotnet',
  files(
    '../attach/attaching.c',
    'async.c',
    'attach.c',
    'attach_access.c',
    'attach_cycles.c',
    'exceptions.c',
    'hosts.c',
    'il.c',
    'jit.c',
    'jit_listing.c',
    'mixed.c',
    'names.c',
    'obstacles.c',
    'programs.c',
    'real_code.c',
    'resident.c',
    'runtime.c',
    'selection.c',
    'stacks.c',
    'summary.c',
  ),
  dependencies: service_harness_dep,
)

test(
  'e2e-dotnet',
  e2e_dotnet,
  depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr],
  suite: ['e2e', 'dotnet'],
  timeout: 600,
)
