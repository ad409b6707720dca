analyze_needs = [trace_dep, cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')]
analyze_dep = declare_dependency(
  link_with: static_library(
    'analyze',
    files(
      'call_paths.c',
      'call_sites.c',
      'callers.c',
      'census.c',
      'corrected_time.c',
      'disassembly.c',
      'endings.c',
      'histogram.c',
      'jit_advice.c',
      'jit_view.c',
      'pass.c',
      'patterns.c',
      'profile.c',
      'selection.c',
      'sieve.c',
      'timeline.c',
      'tree.c',
      'walker.c',
    ),
    dependencies: analyze_needs,
  ),
  dependencies: analyze_needs,
)
