docs_environment = environment()
docs_environment.prepend('PATH', meson.project_build_root() / 'daemon/cli')
docs_needs = [ringtrace_exe, ringtraced_exe, agent_native, agent_clr]

test(
  'docs-references',
  files('references.py'),
  env: docs_environment,
  depends: docs_needs,
  suite: ['docs', 'plain'],
)

# tests/system/run has docs/administration.md.
foreach page : [
  'CONTRIBUTING',
  'README',
  'docs/dotnet',
  'docs/export',
  'docs/modes',
  'docs/native',
  'docs/reading',
  'docs/recipes',
  'docs/recording',
]
  test(
    'docs-' + page.split('/')[-1],
    files('run'),
    args: meson.project_source_root() / page + '.md',
    env: docs_environment,
    depends: docs_needs,
    suite: ['docs', 'plain'],
    timeout: 300,
  )
endforeach
