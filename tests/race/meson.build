# With the writer's own source, as the agent that ships is never sanitized.
race_ring = executable(
  'race-ring',
  'ring.c',
  writer_sources,
  cyg_hooks_in_c,
  dependencies: collect_dep,
)

# It shows nothing without the sanitizer, so only that build has it as a test.
if get_option('b_sanitize') == 'thread'
  test('race-ring', race_ring, env: {'TSAN_OPTIONS': 'halt_on_error=1'}, timeout: 300)
endif
