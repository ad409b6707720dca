# Relative to the prefix: systemd looks in these folders under both /usr and /usr/local.
configure_file(
  input: 'ringtraced.service.in',
  output: 'ringtraced.service',
  configuration: {'bindir': (get_option('prefix') / get_option('bindir')).replace('%', '%%')},
  install_dir: 'lib/systemd/system',
)
install_data('ringtraced.socket', install_dir: 'lib/systemd/system')
install_data('sysusers.conf', rename: 'ringtrace.conf', install_dir: 'lib/sysusers.d')
install_data('tmpfiles.conf', rename: 'ringtrace.conf', install_dir: 'lib/tmpfiles.d')
