service_args = [
  '-DRT_RINGTRACED="@0@"'.format(ringtraced_exe.full_path()),
  '-DRT_BUILD_ROOT="@0@"'.format(meson.project_build_root()),
]
service_harness_dep = declare_dependency(
  link_with: static_library(
    'service-harness',
    files('daemon.c', 'recorded.c'),
    c_args: service_args,
    include_directories: root_include,
    dependencies: e2e_harness_dep,
  ),
  compile_args: service_args,
  include_directories: root_include,
  dependencies: e2e_harness_dep,
)

service_suites = {
  'deployment': files('deployment.c'),
  'recordings': files('builds.c', 'confined.c', 'services.c'),
  'clients': files(
    'lifecycle.c',
    'lying_daemon.c',
    'network.c',
    'raw.c',
    'requests.c',
    'shelf.c',
    'store.c',
  ),
}
