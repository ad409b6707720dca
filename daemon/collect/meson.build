agents_from_bindir = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / agent_dir,
  check: true,
).stdout().strip()

collect_needs = [symbols_dep, trace_dep]
collect_dep = declare_dependency(
  link_with: static_library(
    'collect',
    files(
      'assemblies.c',
      'chooser.c',
      'collector.c',
      'drain.c',
      'encoders.c',
      'environment.c',
      'forks.c',
      'functions.c',
      'heirs.c',
      'installed.c',
      'intake.c',
      'jumps.c',
      'launch.c',
      'local_recording.c',
      'module_files.c',
      'pairing.c',
      'parking.c',
      'probe_cost.c',
      'process.c',
      'remarks.c',
      'ring_reader.c',
      'roster.c',
      'site_table.c',
      'source_finder.c',
      'stream.c',
      'track.c',
      'verdict.c',
      'witness.c',
    ),
    c_args: [
      '-DRT_AGENTS_FROM_BINDIR="@0@"'.format(agents_from_bindir),
      '-DRT_HAS_CLR_AGENT=@0@'.format(has_clr_agent.to_int()),
      # Packing a frame's fields in a vector register delays the next event's reading of them.
      '-fno-tree-slp-vectorize',
    ],
    dependencies: collect_needs,
  ),
  dependencies: collect_needs,
)
