# Tests include "support/command.h" and the like.
test_support_needs = [criterion, dependency('json-c')]
test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    files('command.c', 'files.c', 'json.c', 'text.c'),
    include_directories: tests_include,
    dependencies: test_support_needs,
  ),
  include_directories: tests_include,
  dependencies: test_support_needs,
)
