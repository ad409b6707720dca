/* For the assembler: the functions that get a detour, whose macro each processor defines. */
	.text
	detour clone
	detour swapcontext
	detour syscall
	detour vfork

	.section .note.GNU-stack, "", %progbits
