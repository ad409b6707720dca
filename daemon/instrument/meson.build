subdir('plan')

injection_sources = files('no_injection.c')
if host_machine.cpu_family() == 'x86_64'
  injection_sources = files(
    'filters.c',
    'injection.c',
    'loader_locks.c',
    'patch/x86_64_halt.c',
    'safe_point.c',
    'x86_64_call.S',
    'x86_64_frame.c',
    'x86_64_hold.c',
    'x86_64_snapshot.c',
    'x86_64_tracee.c',
  )
endif

instrument_dep = declare_dependency(
  link_with: static_library(
    'instrument',
    files(
      'address_space.c',
      'attachment.c',
      'dotnet.c',
      'dotnet_loading.c',
      'dotnet_process.c',
      'dotnet_stacks.c',
      'guardian.c',
      'namespaces.c',
      'patch/applying.c',
      'patch/area.c',
      'patch/choice.c',
      'patch/remote_areas.c',
      'patch/service.c',
      'patch/stub_frames.c',
      'patch/undoing.c',
      'pattern_check.c',
      'procfs.c',
      'recorder_search.c',
      'stacks.c',
      'target.c',
      'thread_taps.c',
      'type_check.c',
      'unit.c',
      'wards.c',
    ),
    injection_sources,
    dependencies: [collect_dep, plan_dep],
  ),
  dependencies: [collect_dep, plan_dep],
)
