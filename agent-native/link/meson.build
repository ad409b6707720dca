# What `ringtrace cflags` points a compiler and a linker at.
link_files = {
  'ringtrace-hooks.h': 'ringtrace-hooks.h',
  'dynamic.ld': 'libringtrace.so',
  'static.ld': 'libringtrace.a',
}
foreach source, name : link_files
  configure_file(input: source, output: name, copy: true, install_dir: agent_dir)
endforeach

agent_archives = []
foreach name, sources : {
  'hooks': files('empty_hooks.c'),
  'writer': [writer_sources, cyg_hooks, penter_sources, lifecycle_sources, files('static_calls.c')],
}
  agent_archives += static_library(
    'ringtrace-' + name,
    sources,
    include_directories: root_include,
    c_args: agent_c_args,
    gnu_symbol_visibility: 'hidden',
    override_options: agent_options,
    install: true,
    install_dir: agent_dir,
  )
endforeach
