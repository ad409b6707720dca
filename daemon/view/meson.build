page_sources = files(
  'page/page.html',
  'page/style.css',
  'page/app.js',
  'page/async_lane.js',
  'page/call_tree.js',
  'page/calls.js',
  'page/chart.js',
  'page/contracts.js',
  'page/data.js',
  'page/details.js',
  'page/dom.js',
  'page/flame_graph.js',
  'page/format.js',
  'page/function_table.js',
  'page/functions.js',
  'page/histogram.js',
  'page/loss_lanes.js',
  'page/main.js',
  'page/moves.js',
  'page/overview.js',
  'page/paint.js',
  'page/palette.js',
  'page/pointer.js',
  'page/process_lane.js',
  'page/program_table.js',
  'page/ruler.js',
  'page/search.js',
  'page/spans.js',
  'page/table.js',
  'page/thread_lanes.js',
  'page/timeline.js',
  'page/viewport.js',
  'page/waits.js',
)

page_start = custom_target(
  'page_start.c',
  input: page_sources,
  output: 'page_start.c',
  command: [find_program('embed'), '@INPUT@'],
  capture: true,
)

view_needs = [base_dep, dependency('zlib')]
view_dep = declare_dependency(
  link_with: static_library('view', 'page.c', page_start, dependencies: view_needs),
  dependencies: view_needs,
)
