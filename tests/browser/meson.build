node = find_program('node')

foreach name : ['view', 'view_file']
  test(
    'browser-' + name,
    node,
    args: files(name + '.js'),
    env: {'RT_RINGTRACE': ringtrace_exe.full_path()},
    depends: [ringtrace_exe, agent_native, agent_clr],
    suite: ['browser'] + (name == 'view' ? ['plain'] : []),
    timeout: 300,
  )
endforeach
