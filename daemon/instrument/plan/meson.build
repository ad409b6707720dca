plan_needs = [symbols_dep, cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')]

plan_dep = declare_dependency(
  link_with: static_library(
    'plan',
    files(
      'address_uses.c',
      'binary.c',
      'body.c',
      'code.c',
      'code_readers.c',
      'decoder.c',
      'families.c',
      'flags.c',
      'frame_walk.c',
      'indirect_jumps.c',
      'jump_tables.c',
      'landing_pads.c',
      'layout.c',
      'perils.c',
      'placement.c',
      'plan.c',
      'references.c',
      'stored_references.c',
      'stub.c',
      'sweep.c',
    ),
    dependencies: plan_needs,
  ),
  dependencies: plan_needs,
)
