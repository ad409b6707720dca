symbols_needs = [
  base_dep,
  dependency('libelf'),
  dependency('libdw'),
  dependency('zlib'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

symbols_dep = declare_dependency(
  link_with: static_library(
    'symbols',
    files(
      'assembly.c',
      'clr/bundle.c',
      'clr/extent.c',
      'clr/metadata.c',
      'clr/pe_file.c',
      'clr/portable_pdb.c',
      'clones.c',
      'debug_file.c',
      'demangle.c',
      'dwarf_bytes.c',
      'elf_file.c',
      'frame_entries.c',
      'frames.c',
      'hook_calls.c',
      'hook_site.c',
      'image.c',
      'linkage.c',
      'machine.c',
      'sources.c',
      'spans.c',
      'symbol_table.c',
      'unwinder.c',
    ),
    dependencies: symbols_needs,
  ),
  dependencies: symbols_needs,
)
