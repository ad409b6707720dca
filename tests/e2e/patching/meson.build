patching_suites = {
  'launch': files('choice.c', 'truth.c', '../dotnet/programs.c', '../dotnet/resident.c'),
  'attach': files('attach.c', 'harm.c', 'moments.c'),
  'real': files('real.c'),
}
foreach name, sources : patching_suites
  test(
    'e2e-patching-' + name,
    executable(
      'e2e-patching-' + name,
      sources,
      files('code.c', '../attach/attaching.c'),
      dependencies: service_harness_dep,
    ),
    depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr],
    suite: ['e2e', 'patching'],
    timeout: 300,
  )
endforeach
