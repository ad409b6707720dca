fuzz_targets = {
  'il': {
    'sources': [
      files(
        '../../agent-clr/async_shape.c',
        '../../agent-clr/text.c',
        '../../agent-clr/type_names.c',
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
  'trace': {
    'sources': [
      files('../../daemon/cli/options.c', 'fields.c', 'trace.c', 'trace_files.c'),
      reading_sources,
    ],
    'needs': [dependency('json-c'), export_dep, view_dep, wire_dep],
  },
}

# Only tests/fuzz/run links them. Any other build compiles them, so that they keep up.
has_fuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_harness = static_library(
  'fuzz-harness',
  'harness.c',
  include_directories: tests_include,
  dependencies: base_dep,
)
foreach name, target : fuzz_targets
  build_target(
    'fuzz-' + name,
    target['sources'],
    target_type: has_fuzzer ? 'executable' : 'static_library',
    include_directories: tests_include,
    link_with: fuzz_harness,
    link_args: '-fsanitize=fuzzer',
    dependencies: target['needs'],
  )
endforeach
