il_sources = files(
  'copy.c',
  'emit.c',
  'opcodes.c',
  'parse.c',
  'signature.c',
  'surround.c',
  'wrap.c',
)
