# What it tests is made by `build`, beside this file.
test(
  'e2e-aarch64',
  executable('e2e-aarch64', files('emulation.c', 'launch.c'), dependencies: e2e_harness_dep),
  depends: [ringtrace_exe, agent_native],
  suite: ['e2e', 'aarch64'],
  timeout: 600,
)
