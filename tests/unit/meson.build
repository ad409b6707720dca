# One program for each layer, from the folder of its name.
unit_suites = {
  'base': {
    'sources': files('base/map.c', 'base/parallel.c', 'base/text.c', 'base/units.c'),
    'needs': [base_dep, test_support_dep],
  },
  'trace': {
    'sources': files(
      'trace/codec.c',
      'trace/cutting.c',
      'trace/opening.c',
      'trace/script.c',
      'trace/value_tables.c',
      'trace/wait_lines.c',
    ),
    'needs': [trace_dep, test_support_dep],
  },
  'analyze': {
    'sources': files(
      '../../daemon/cli/terminal.c',
      'analyze/agreement.c',
      'analyze/commands.c',
      'analyze/diff.c',
      'analyze/figures.c',
      'analyze/folding.c',
      'analyze/model.c',
      'analyze/slow.c',
      'analyze/summary.c',
      'analyze/terminal.c',
      'analyze/typical.c',
      'analyze/waits.c',
      'trace/script.c',
    ),
    'needs': declare_dependency(
      compile_args: '-DRT_RINGTRACE="@0@"'.format(ringtrace_exe.full_path()),
      dependencies: [analyze_dep, test_support_dep],
    ),
    'runs': ringtrace_exe,
  },
  'il': {
    'sources': [
      files('il/bodies.c', 'il/check.c', 'il/framework.c', 'il/hex.c', 'il/signatures.c'),
      il_sources,
    ],
    'needs': declare_dependency(include_directories: root_include, dependencies: test_support_dep),
  },
  'collect': {'sources': files('collect/intake.c', 'collect/states.c'), 'needs': [collect_dep, test_support_dep]},
  'serve': {'sources': files('serve/ring_failures.c'), 'needs': serve_dep},
  'assembly': {
    'sources': files(
      'assembly/damage.c',
      'assembly/fixture.c',
      'assembly/lines.c',
      'assembly/made_up.c',
      'assembly/refusals.c',
    ),
    'needs': [symbols_dep, test_support_dep],
  },
  'symbols': {
    'sources': files(
      'symbols/damage.c',
      'symbols/fixture.c',
      'symbols/hook_sites.c',
      'symbols/names.c',
    ),
    'needs': declare_dependency(
      compile_args: '-DRT_SYMBOLS_PROGRAMS="@0@"'.format(
        meson.project_source_root() / 'tests/programs/symbols',
      ),
      dependencies: [symbols_dep, test_support_dep],
    ),
  },
}

# It runs the code that it patches.
if host_machine.cpu_family() == 'x86_64'
  unit_suites += {
    'plan': {
      'sources': files(
        'plan/files.c',
        'plan/fixture.c',
        'plan/hazards.c',
        'plan/programs.c',
        'plan/random_code.c',
      ),
      'needs': declare_dependency(
        compile_args: '-DRT_PLAN_PROGRAMS="@0@"'.format(
          meson.project_source_root() / 'tests/programs/plan',
        ),
        dependencies: [plan_dep, test_support_dep],
      ),
    },
  }
endif

foreach name, suite : unit_suites
  test(
    'unit-' + name,
    executable('unit-' + name, suite['sources'], dependencies: [criterion, suite['needs']]),
    depends: suite.get('runs', []),
    timeout: 300,
  )
endforeach
