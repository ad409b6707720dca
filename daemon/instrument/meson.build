subdir('plan')

injection_sources = files('no_injection.c')
if host_machine.cpu_family() == 'x86_64'
  injection_sources = files(
    'patch/x86_64_halt.c',
    'ptrace/filters.c',
    'ptrace/injection.c',
    'ptrace/loader_locks.c',
    'ptrace/safe_point.c',
    'ptrace/x86_64_call.S',
    'ptrace/x86_64_frame.c',
    'ptrace/x86_64_hold.c',
    'ptrace/x86_64_snapshot.c',
    'ptrace/x86_64_tracee.c',
  )
endif

instrument_dep = declare_dependency(
  link_with: static_library(
    'instrument',
    files(
      'address_space.c',
      'attachment.c',
      'guardian.c',
      'namespaces.c',
      'pattern_check.c',
      'procfs.c',
      'recorder_search.c',
      'stacks.c',
      'target.c',
      'thread_taps.c',
      'type_check.c',
      'unit.c',
      'wards.c',
      'dotnet/dotnet.c',
      'dotnet/dotnet_hold.c',
      'dotnet/dotnet_loading.c',
      'dotnet/dotnet_process.c',
      'dotnet/dotnet_stacks.c',
      'patch/applying.c',
      'patch/area.c',
      'patch/choice.c',
      'patch/remote_areas.c',
      'patch/service.c',
      'patch/stub_frames.c',
      'patch/undoing.c',
    ),
    injection_sources,
    dependencies: [collect_dep, plan_dep],
  ),
  dependencies: [collect_dep, plan_dep],
)
