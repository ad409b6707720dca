export_needs = [analyze_dep, dependency('zlib')]
export_dep = declare_dependency(
  link_with: static_library(
    'export',
    files(
      'background.c',
      'buffer.c',
      'chrome.c',
      'csv.c',
      'fit.c',
      'folded.c',
      'gzip.c',
      'perfetto.c',
      'perfetto_async.c',
      'perfetto_packets.c',
      'perfetto_waits.c',
      'phrases.c',
      'pprof.c',
      'protobuf.c',
      'remarks.c',
      'slices.c',
      'speedscope.c',
      'time_text.c',
    ),
    dependencies: export_needs,
  ),
  dependencies: export_needs,
)
