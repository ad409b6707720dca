project(
  'ringtrace',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu17', 'warning_level=2', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DRT_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wformat=2',
  '-Wvla',
  language: 'c',
)

# Every include names its folder: "proto/ring.h", "agent-native/writer.h", "base/error.h".
root_include = include_directories('.')

subdir('proto')
subdir('agent-native')
has_clr_agent = host_machine.cpu_family() == 'x86_64'
if has_clr_agent
  subdir('agent-clr')
endif
subdir('daemon')
subdir('deploy')
if get_option('tests')
  subdir('tests')
endif
