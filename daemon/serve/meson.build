# What both programs use. It must link nothing that would slow the start of `ringtrace`.
wire_needs = [instrument_dep, control_proto_dep]
wire_dep = declare_dependency(
  link_with: static_library(
    'wire',
    files(
      'wire/address.c',
      'wire/client.c',
      'wire/daemon_recording.c',
      'wire/download.c',
      'wire/flight_text.c',
      'wire/framing.c',
      'wire/key_list.c',
      'wire/keyring.c',
      'wire/live.c',
      'wire/names.c',
      'wire/packet.c',
      'wire/stream.c',
      'wire/typed_lines.c',
    ),
    dependencies: wire_needs,
  ),
  # For the TLS module.
  link_args: '-Wl,--export-dynamic-symbol=rt_error_*',
  dependencies: wire_needs,
)

tls_module = shared_module(
  'ringtrace-tls',
  files('wire/tls_module.c'),
  include_directories: daemon_include,
  dependencies: dependency('openssl', version: '>=3'),
  install: true,
  install_dir: agent_dir,
)

serve_needs = [wire_dep, dependency('inih'), dependency('libseccomp'), dependency('libsystemd')]
serve_dep = declare_dependency(
  link_with: static_library(
    'serve',
    files(
      'access.c',
      'admission.c',
      'config.c',
      'connection.c',
      'daemon.c',
      'enrolment.c',
      'listener.c',
      'log.c',
      'loop.c',
      'requests.c',
      'start_up_pages.c',
      'store_answers.c',
      'store/deletion.c',
      'store/expiry.c',
      'store/grants.c',
      'store/record.c',
      'store/tally.c',
      'store/traces.c',
    ),
    files(
      'recordings/answers.c',
      'recordings/channel.c',
      'recordings/collector/child.c',
      'recordings/collector/confinement.c',
      'recordings/collector/launcher.c',
      'recordings/collector/link.c',
      'recordings/collector/supply.c',
      'recordings/recordings.c',
      'recordings/routing.c',
      'recordings/spawn.c',
      'recordings/start.c',
    ),
    dependencies: serve_needs,
  ),
  dependencies: serve_needs,
)
