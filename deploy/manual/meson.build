manual_files = []

# The programs write these from their own tables, so a cross build goes without.
if not meson.can_run_host_binaries()
  subdir_done()
endif

man_dir = get_option('mandir')
completion_dir = get_option('datadir') / 'bash-completion/completions'
foreach name, making : {
  'ringtrace.1': [ringtrace_exe, '--manual', man_dir / 'man1'],
  'ringtraced.8': [ringtraced_exe, '--manual', man_dir / 'man8'],
  'ringtrace': [ringtrace_exe, '--completion', completion_dir],
  'ringtraced': [ringtraced_exe, '--completion', completion_dir],
  'ringtraced.conf': [ringtraced_exe, '--defaults', get_option('datadir') / 'ringtrace'],
}
  manual_files += custom_target(
    output: name,
    command: [making[0], making[1]],
    capture: true,
    install: true,
    install_dir: making[2],
  )
endforeach
