il_sources = files('opcodes.c')
