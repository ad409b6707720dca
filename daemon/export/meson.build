export_dep = declare_dependency(
  link_with: static_library('export', files('folded.c'), dependencies: analyze_dep),
  dependencies: analyze_dep,
)
