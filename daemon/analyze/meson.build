analyze_dep = declare_dependency(
  link_with: static_library(
    'analyze',
    files(
      'call_paths.c',
      'callers.c',
      'census.c',
      'corrected_time.c',
      'endings.c',
      'histogram.c',
      'pass.c',
      'patterns.c',
      'profile.c',
      'selection.c',
      'sieve.c',
      'timeline.c',
      'tree.c',
      'walker.c',
    ),
    dependencies: trace_dep,
  ),
  dependencies: trace_dep,
)
