fields_dep = declare_dependency(sources: files('fields.c'))

solitude_dep = declare_dependency(
  sources: files('solitude.c'),
  link_args: [
    '-Wl,--wrap=clock_getcpuclockid,--wrap=clock_gettime,--wrap=io_uring_queue_init',
    '-Wl,--wrap=pthread_create,--wrap=pthread_join,--wrap=usleep',
  ],
)

questions_needs = [dependency('json-c'), export_dep, view_dep, wire_dep]
questions_dep = declare_dependency(
  link_with: static_library(
    'fuzz-questions',
    files(
      '../../daemon/cli/options.c',
      '../../daemon/cli/store/ls.c',
      '../../daemon/cli/store/status.c',
      'questions.c',
    ),
    reading_sources,
    include_directories: tests_include,
    dependencies: questions_needs,
  ),
  dependencies: questions_needs,
)

# `wraps` are the functions that a target puts its own in place of.
fuzz_targets = {
  'il': {
    'sources': [
      files(
        '../../agent-clr/rewrite/async_shape.c',
        '../../agent-clr/names/text.c',
        '../../agent-clr/names/type_names.c',
        '../unit/il/check.c',
        'il.c',
        'il_metadata.c',
      ),
      il_sources,
    ],
    'needs': base_dep,
  },
  'pdb': {'sources': files('pdb.c'), 'needs': symbols_dep},
  'plan': {'sources': files('plan.c'), 'needs': plan_dep},
  'ring': {
    'sources': files('ring.c', 'ring_agent.c'),
    'needs': [collect_dep, fields_dep, solitude_dep],
    'wraps': ['rt_module_files_seek', 'rt_ring_sleep'],
  },
  'trace': {'sources': files('trace.c', 'trace_files.c'), 'needs': [fields_dep, questions_dep]},
  'wire': {
    'sources': files(
      'trace_files.c',
      'wire.c',
      'wire_client.c',
      'wire_collector.c',
      'wire_daemon.c',
    ),
    'needs': [fields_dep, questions_dep, serve_dep, solitude_dep],
    'wraps': [
      'connect',
      'epoll_wait',
      'fopen64',
      'getgrnam',
      'getpwuid',
      'poll',
      'realpath',
      'rt_confine',
      'rt_dotnet_connect',
      'rt_give_up_rights',
      'rt_spawn_collector',
    ],
  },
}

# Only tests/fuzz/run links them. Any other build compiles them, so that they keep up.
has_fuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_harness = static_library(
  'fuzz-harness',
  'harness.c',
  include_directories: tests_include,
  dependencies: [base_dep, dependency('libxxhash')],
)
foreach name, target : fuzz_targets
  link_args = ['-fsanitize=fuzzer']
  foreach function : target.get('wraps', [])
    link_args += '-Wl,--wrap=' + function
  endforeach
  build_target(
    'fuzz-' + name,
    target['sources'],
    target_type: has_fuzzer ? 'executable' : 'static_library',
    include_directories: tests_include,
    link_with: fuzz_harness,
    link_args: link_args,
    dependencies: target['needs'],
  )
endforeach
