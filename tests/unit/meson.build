# One program for each layer, from the folder of its name.
unit_suites = {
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

foreach name, suite : unit_suites
  test(
    'unit-' + name,
    executable('unit-' + name, suite['sources'], dependencies: [criterion, suite['needs']]),
    timeout: 300,
  )
endforeach
