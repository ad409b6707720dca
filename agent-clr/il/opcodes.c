#include "agent-clr/il/opcodes.h"

/* Two-byte opcodes follow the others in the table. */
#define ESCAPED(second_byte) (0x100 + (second_byte))

static const struct rt_il_form forms[] = {
	[0x00 ... 0x0d] = {1, 0, 0},				    /* nop to stloc.3 */
	[0x0e ... 0x13] = {1, 1, 0},				    /* ldarg.s to stloc.s */
	[0x14 ... 0x1e] = {1, 0, 0},				    /* ldnull to ldc.i4.8 */
	[0x1f] = {1, 1, 0},					    /* ldc.i4.s */
	[0x20] = {1, 4, 0},					    /* ldc.i4 */
	[0x21] = {1, 8, 0},					    /* ldc.i8 */
	[0x22] = {1, 4, 0},					    /* ldc.r4 */
	[0x23] = {1, 8, 0},					    /* ldc.r8 */
	[0x25 ... 0x26] = {1, 0, 0},				    /* dup, pop */
	[0x27] = {1, 4, RT_IL_STOPS},				    /* jmp */
	[0x28 ... 0x29] = {1, 4, 0},				    /* call, calli */
	[0x2a] = {1, 0, RT_IL_STOPS},				    /* ret */
	[0x2b] = {1, 1, RT_IL_BRANCHES | RT_IL_STOPS},		    /* br.s */
	[0x2c ... 0x37] = {1, 1, RT_IL_BRANCHES},		    /* brfalse.s to blt.un.s */
	[0x38] = {1, 4, RT_IL_BRANCHES | RT_IL_STOPS},		    /* br */
	[0x39 ... 0x44] = {1, 4, RT_IL_BRANCHES},		    /* brfalse to blt.un */
	[0x45] = {1, 4, 0},					    /* switch */
	[0x46 ... 0x6e] = {1, 0, 0},				    /* ldind.i1 to conv.u8 */
	[0x6f ... 0x75] = {1, 4, 0},				    /* callvirt to isinst */
	[0x76] = {1, 0, 0},					    /* conv.r.un */
	[0x79] = {1, 4, 0},					    /* unbox */
	[0x7a] = {1, 0, RT_IL_STOPS},				    /* throw */
	[0x7b ... 0x81] = {1, 4, 0},				    /* ldfld to stobj */
	[0x82 ... 0x8b] = {1, 0, 0},				    /* conv.ovf.*.un */
	[0x8c ... 0x8d] = {1, 4, 0},				    /* box, newarr */
	[0x8e] = {1, 0, 0},					    /* ldlen */
	[0x8f] = {1, 4, 0},					    /* ldelema */
	[0x90 ... 0xa2] = {1, 0, 0},				    /* ldelem.*, stelem.* */
	[0xa3 ... 0xa5] = {1, 4, 0},				    /* ldelem to unbox.any */
	[0xb3 ... 0xba] = {1, 0, 0},				    /* conv.ovf.* */
	[0xc2] = {1, 4, 0},					    /* refanyval */
	[0xc3] = {1, 0, 0},					    /* ckfinite */
	[0xc6] = {1, 4, 0},					    /* mkrefany */
	[0xd0] = {1, 4, 0},					    /* ldtoken */
	[0xd1 ... 0xdb] = {1, 0, 0},				    /* conv.u2 to sub.ovf.un */
	[0xdc] = {1, 0, RT_IL_STOPS},				    /* endfinally */
	[0xdd] = {1, 4, RT_IL_BRANCHES | RT_IL_STOPS},		    /* leave */
	[0xde] = {1, 1, RT_IL_BRANCHES | RT_IL_STOPS},		    /* leave.s */
	[0xdf ... 0xe0] = {1, 0, 0},				    /* stind.i, conv.u */
	[ESCAPED(0x00)... ESCAPED(0x05)] = {2, 0, 0},		    /* arglist to clt.un */
	[ESCAPED(0x06)... ESCAPED(0x07)] = {2, 4, 0},		    /* ldftn, ldvirtftn */
	[ESCAPED(0x09)... ESCAPED(0x0e)] = {2, 2, 0},		    /* ldarg to stloc */
	[ESCAPED(0x0f)] = {2, 0, 0},				    /* localloc */
	[ESCAPED(0x11)] = {2, 0, RT_IL_STOPS},			    /* endfilter */
	[ESCAPED(0x12)] = {2, 1, RT_IL_IS_PREFIX},		    /* unaligned. */
	[ESCAPED(0x13)... ESCAPED(0x14)] = {2, 0, RT_IL_IS_PREFIX}, /* volatile., tail. */
	[ESCAPED(0x15)] = {2, 4, 0},				    /* initobj */
	[ESCAPED(0x16)] = {2, 4, RT_IL_IS_PREFIX},		    /* constrained. */
	[ESCAPED(0x17)... ESCAPED(0x18)] = {2, 0, 0},		    /* cpblk, initblk */
	[ESCAPED(0x19)] = {2, 1, RT_IL_IS_PREFIX},		    /* no. */
	[ESCAPED(0x1a)] = {2, 0, RT_IL_STOPS},			    /* rethrow */
	[ESCAPED(0x1c)] = {2, 4, 0},				    /* sizeof */
	[ESCAPED(0x1d)] = {2, 0, 0},				    /* refanytype */
	[ESCAPED(0x1e)] = {2, 0, RT_IL_IS_PREFIX},		    /* readonly. */
};

struct rt_il_form rt_il_form_of(uint16_t opcode)
{
	if (opcode == RT_IL_CASE)
		return (struct rt_il_form){0, 4, RT_IL_BRANCHES};
	if (opcode >> 8 && opcode >> 8 != RT_IL_ESCAPE)
		return (struct rt_il_form){0};
	unsigned row = opcode >> 8 ? ESCAPED(opcode & 0xff) : opcode;
	return row < sizeof(forms) / sizeof(*forms) ? forms[row] : (struct rt_il_form){0};
}

uint16_t rt_il_long_branch(uint16_t opcode)
{
	return opcode == RT_IL_LEAVE_S ? RT_IL_LEAVE : opcode - RT_IL_BR_S + RT_IL_BR;
}
