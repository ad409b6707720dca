il_sources = files('emit.c', 'opcodes.c', 'parse.c', 'signature.c', 'surround.c', 'wrap.c')
