# Tests include "support/command.h" and the like.
test_support_needs = [criterion, dependency('json-c'), dependency('libxxhash')]
test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    files('command.c', 'compile.c', 'dotnet.c', 'files.c', 'json.c', 'servers.c', 'text.c'),
    c_args: '-DRT_CHECKOUT="@0@"'.format(meson.project_source_root()),
    include_directories: tests_include,
    dependencies: test_support_needs,
  ),
  include_directories: tests_include,
  dependencies: test_support_needs,
)
