# A copy of ringtraced in which a test can make any one of these calls fail.
wrapped_calls = {
  'ALLOCATION': 'calloc malloc realloc reallocarray strdup strndup',
  'GIVES_ERRNO': 'posix_spawn pthread_create',
  'SYSTEM_CALL': '''
    accept4 bind connect epoll_create1 epoll_ctl eventfd fcntl64 fstat64 fstatat64 fstatvfs64
    ftruncate64 getrandom getsockopt linkat listen mkdirat mmap64 open64 openat64 pidfd_open
    pread64 recv recvmsg renameat send sendfile64 sendmsg signalfd socket socketpair
    timerfd_create unlinkat write
  ''',
}
wrappers = []
wrap_args = []
foreach kind, calls : wrapped_calls
  foreach call : calls.split()
    wrappers += '@0@(@1@)'.format(kind, call)
    wrap_args += '-Wl,--wrap=' + call
  endforeach
endforeach
faulty_ringtraced = executable(
  'ringtraced-faulty',
  files('faults.c'),
  objects: ringtraced_exe.extract_all_objects(recursive: false),
  c_args: '-DRT_WRAPPERS=' + ' '.join(wrappers),
  link_args: wrap_args,
  include_directories: include_directories('../..'),
  dependencies: serve_dep,
)

service_args = [
  '-DRT_FAULTY_RINGTRACED="@0@"'.format(faulty_ringtraced.full_path()),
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
  'trust': files(
    'raw.c',
    'shelf.c',
    'trust_contents.c',
    'trust_faults.c',
    'trust_guards.c',
    'trust_mishaps.c',
    'trust_mutations.c',
    'trust_users.c',
  ),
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
