service_args = ['-DRT_RINGTRACED="@0@"'.format(ringtraced_exe.full_path())]
service_harness_dep = declare_dependency(
  link_with: static_library(
    'service-harness',
    files('daemon.c'),
    c_args: service_args,
    include_directories: root_include,
    dependencies: e2e_harness_dep,
  ),
  compile_args: service_args,
  include_directories: root_include,
  dependencies: e2e_harness_dep,
)

service_suites = {
}

foreach name, sources : service_suites
  test(
    'e2e-service-' + name,
    executable('e2e-service-' + name, sources, dependencies: [service_harness_dep, serve_dep]),
    depends: [ringtrace_exe, ringtraced_exe, tls_module, agent_native],
    suite: ['e2e', 'service'],
    timeout: 300,
  )
endforeach
