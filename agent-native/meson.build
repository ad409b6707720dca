agent_dir = get_option('libdir') / 'ringtrace'

writer_sources = files(
  'blocks.c',
  'calibration.c',
  'callers.c',
  'dynamic_symbols.c',
  'files.c',
  'formats.c',
  'gate.c',
  'greeting.c',
  'jumps.c',
  'modules.c',
  'own_filters.c',
  'own_stack.c',
  'peeking.c',
  'plans.c',
  'process.c',
  'remarks.c',
  'ring_memory.c',
  'section.c',
  'service_switches.c',
  'settings.c',
  'sites.c',
  'tail_calls.c',
  'threads.c',
  'values.c',
  'work_stacks.c',
  'writer.c',
  'arch' / host_machine.cpu_family() + '_stack.S',
  'managed/dotnet.c',
  'managed/journal.c',
  'managed/managed.c',
  'managed/managed_async.c',
  'managed/managed_pauses.c',
  'managed/managed_values.c',
  'patch/near_memory.c',
  'patch/stubs.c',
)
cyg_hooks_in_c = files('hooks_cyg.c')
cyg_hooks = host_machine.cpu_family() == 'x86_64' ? files('arch/x86_64_cyg.S') : cyg_hooks_in_c
lifecycle_sources = files('lifecycle.c', 'parting.c', 'watch/confinement.c')

# An agent runs inside other people's programs: always optimized, never sanitized, and bound at
# load time, as the lazy binder needs more stack than a hook may take.
agent_options = ['b_sanitize=none', 'optimization=2']
agent_c_args = ['-fno-plt', '-fno-stack-protector', '-fno-sanitize=all']
agent_link_args = ['-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic', '-fno-sanitize=all']

# Only gcc for x86-64 has hooks without arguments.
penter_sources = []
patching_sources = []
if host_machine.cpu_family() == 'x86_64'
  # Stubs call those hooks too.
  patching_sources = files('patch/own_clock.c', 'patch/patching.c', 'watch/watch_unwinding.c')
  penter_sources = files('hooks_penter.c', 'arch/x86_64_managed.S', 'arch/x86_64_penter.S')
  # They keep every register, and cannot count on an aligned stack: see section.h.
  agent_c_args += '-mgeneral-regs-only'
endif

agent_native = shared_library(
  'ringtrace-agent',
  writer_sources,
  cyg_hooks,
  penter_sources,
  lifecycle_sources,
  patching_sources,
  files(
    'attach.c',
    'rebinding.c',
    'watch/displaced.c',
    'watch/larger_stacks.c',
    'watch/spawn_folder.c',
    'watch/succession.c',
    'watch/watch_catch.c',
    'watch/watch_exits.c',
    'watch/watch_forks.c',
    'watch/watch_jumps.c',
    'watch/watch_limits.c',
    'watch/watch_locking.c',
    'watch/watch_threads.c',
  ),
  files('arch' / host_machine.cpu_family() + '_detours.S'),
  include_directories: root_include,
  c_args: agent_c_args,
  gnu_symbol_visibility: 'hidden',
  link_args: [agent_link_args, '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  override_options: agent_options,
  install: true,
  install_dir: agent_dir,
)

# What glibc's loader may put for RT_GLIBC_ONLY: see proto/preload.h.
platforms = {'x86_64': ['x86_64', 'haswell', 'xeon_phi'], 'aarch64': ['aarch64']}
foreach platform : platforms[host_machine.cpu_family()]
  name = 'libringtrace-agent.so'
  install_symlink(name, pointing_to: '..' / name, install_dir: agent_dir / platform)
  run_command('mkdir', '-p', meson.current_build_dir() / platform, check: true)
  run_command('ln', '-sf', '..' / name, meson.current_build_dir() / platform, check: true)
endforeach

subdir('link')
