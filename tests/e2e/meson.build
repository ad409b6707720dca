# These tests know ringtrace only by its command line and its files.
e2e_args = [
  '-DRT_RINGTRACE="@0@"'.format(ringtrace_exe.full_path()),
  '-DRT_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
]

e2e_harness_dep = declare_dependency(
  link_with: static_library(
    'e2e-harness',
    files('harness/recording.c', 'harness/toolchain.c', 'harness/tree.c'),
    c_args: e2e_args,
    include_directories: daemon_include,
    dependencies: test_support_dep,
  ),
  compile_args: e2e_args,
  include_directories: daemon_include,
  dependencies: test_support_dep,
)

e2e_suites = {
  'flow': files('calls.c', 'ends.c', 'fibers.c', 'jumps.c', 'last_calls.c', 'registers.c', 'signals.c', 'small_stacks.c'),
  'tasks': files('collector.c', 'confinement.c', 'habits.c', 'processes.c', 'threads.c'),
  'symbols': files('inlining.c', 'libraries.c', 'names.c'),
  'random': files('random/model.c', 'random/programs.c', 'random/source.c', 'random/truth.c'),
  'commands': files('answers.c', 'cflags.c', 'bystander.c', 'record.c', 'trace_files.c'),
  'questions': files('questions.c'),
  'children': files('children.c', 'crowds.c'),
  'rows': files('rows.c'),
  'budget': files('budget.c', 'under_way.c'),
  'tail-jumps': files('attach/attaching.c', 'tail_jumps.c'),
  'install': files('install.c'),
}

foreach name, sources : e2e_suites
  test(
    'e2e-' + name,
    executable('e2e-' + name, sources, dependencies: e2e_harness_dep),
    depends: [ringtrace_exe, agent_native, agent_archives],
    suite: ['e2e'] + (name == 'install' ? ['plain'] : []),
    timeout: 300,
  )
endforeach

test(
  'e2e-kept',
  executable('e2e-kept', 'kept.c', dependencies: [e2e_harness_dep, trace_dep]),
  depends: ringtrace_exe,
  suite: 'e2e',
  timeout: 300,
)

subdir('aarch64')
subdir('exports')
subdir('service')
subdir('dotnet')
subdir('patching')
subdir('fast')
subdir('waits')
subdir('values')
subdir('limits')

# Built here, as deep as ringtrace is, so that the client library finds the TLS module.
foreach name, sources : service_suites
  test(
    'e2e-service-' + name,
    executable('e2e-service-' + name, sources, dependencies: [service_harness_dep, serve_dep]),
    # These spend most of their time waiting.
    args: name == 'trust' ? ['--jobs=8'] : [],
    depends: [
      ringtrace_exe,
      ringtraced_exe,
      faulty_ringtraced,
      tls_module,
      agent_native,
      agent_clr,
      manual_files,
    ],
    suite: ['e2e', 'service'],
    timeout: 300,
  )
endforeach

attach_suites = {
  'native': files('attach/native.c', 'attach/refusals.c', 'attach/sandboxes.c'),
  'hazards': files('attach/hazards.c'),
  'soak': files('attach/soak.c'),
  'daemon': files('attach/daemon.c'),
}
foreach name, sources : attach_suites
  test(
    'e2e-attach-' + name,
    executable('e2e-attach-' + name, sources, 'attach/attaching.c', dependencies: service_harness_dep),
    depends: [ringtrace_exe, ringtraced_exe, agent_native],
    suite: ['e2e', 'attach'],
    timeout: 300,
  )
endforeach

test(
  'e2e-flight',
  executable(
    'e2e-flight',
    files('attach/attaching.c', 'dotnet/programs.c', 'dotnet/resident.c'),
    files('flight/flying.c', 'flight/hosts.c', 'flight/triggers.c', 'flight/windows.c'),
    dependencies: service_harness_dep,
  ),
  # These spend most of their time waiting.
  args: ['--jobs=4'],
  depends: [ringtrace_exe, ringtraced_exe, agent_native, agent_clr, agent_archives],
  suite: ['e2e', 'flight'],
  timeout: 300,
)

test(
  'e2e-stacks',
  executable(
    'e2e-stacks',
    files('attach/attaching.c', 'dotnet/programs.c', 'dotnet/resident.c'),
    files('stacks/entries.c', 'stacks/managed.c', 'stacks/native.c', 'stacks/standing.c'),
    dependencies: e2e_harness_dep,
  ),
  depends: [ringtrace_exe, agent_native, agent_clr],
  suite: ['e2e', 'stacks'],
  timeout: 300,
)

test(
  'e2e-summary',
  executable(
    'e2e-summary',
    files('attach/attaching.c', 'summary/recordings.c', 'summary/terminal.c', 'summary/top.c'),
    dependencies: [service_harness_dep, dependency('vterm')],
  ),
  depends: [ringtrace_exe, ringtraced_exe, agent_native],
  suite: 'e2e',
  timeout: 300,
)
