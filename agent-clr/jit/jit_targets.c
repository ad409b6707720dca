/*
 * The code is not decoded: whatever looks like a call is followed, and the reader uses only the
 * addresses that real instructions have. So any address here may be a false one, and none may be
 * handed to the runtime: GetFunctionFromIP crashes on an unused part of a code heap.
 */
#include "agent-clr/jit/jit_targets.h"

#include <stdio.h>

#include "agent-clr/names/method_names.h"
#include "agent-clr/runtime.h"
#include "agent-native/managed/managed.h"

enum {
	/* A stub's data lies this far above its code. */
	STUB_PAGE_BYTES = 16 << 10
};

/* The runtime's FixupPrecode: jmp [target]; mov r10, [method]; jmp [compiler]. */
struct __attribute__((packed)) stub {
	uint8_t jump[2];
	int32_t to_target;
	uint8_t load[3];
	int32_t to_method;
};

static rt_function_id function_of_stub(uintptr_t address)
{
	static const struct stub expected = {
		.jump = {0xff, 0x25},
		.to_target = STUB_PAGE_BYTES - offsetof(struct stub, load),
		.load = {0x4c, 0x8b, 0x15},
		.to_method = STUB_PAGE_BYTES + sizeof(void *) - sizeof(struct stub),
	};
	struct stub found;
	rt_function_id function;
	bool is_stub = address % sizeof(void *) == 0 &&
		       rt_managed_peek(address, &found, sizeof(found)) &&
		       memcmp(&found, &expected, sizeof(found)) == 0 &&
		       rt_managed_peek(address + STUB_PAGE_BYTES + sizeof(void *), &function,
				       sizeof(function));
	return is_stub ? function : 0;
}

/* Most calls go through the target in a stub's data, and skip its code. */
static rt_function_id function_in_cell(uintptr_t cell)
{
	rt_function_id function = function_of_stub(cell - STUB_PAGE_BYTES);
	uintptr_t target;
	return function || !rt_managed_peek(cell, &target, sizeof(target))
		       ? function
		       : function_of_stub(target);
}

static uintptr_t displaced(const uint8_t *field)
{
	int32_t distance;
	memcpy(&distance, field, sizeof(distance));
	return (uintptr_t)field + sizeof(distance) + distance;
}

/* The method that an instruction at `at` would go to, or 0. */
static rt_function_id callee_of(const uint8_t *at, const uint8_t *start, const uint8_t *end,
				uintptr_t *address)
{
	ptrdiff_t left = end - at;
	/* call or jmp */
	if (left >= 5 && (at[0] == 0xe8 || at[0] == 0xe9)) {
		*address = displaced(at + 1);
		bool is_inside = *address >= (uintptr_t)start && *address < (uintptr_t)end;
		return is_inside ? 0 : function_of_stub(*address);
	}
	/* call or jmp [rip + distance] */
	if (left >= 6 && at[0] == 0xff && (at[1] == 0x15 || at[1] == 0x25)) {
		*address = displaced(at + 2);
		return function_in_cell(*address);
	}
	/* mov rax, address; call or jmp [rax]: for a cell that is too far away */
	if (left >= 12 && at[0] == 0x48 && at[1] == 0xb8 && at[10] == 0xff &&
	    (at[11] == 0x10 || at[11] == 0x20)) {
		memcpy(address, at + 2, sizeof(*address));
		return function_in_cell(*address);
	}
	return 0;
}

static void add_target(FILE *out, uintptr_t address, rt_function_id function)
{
	struct rt_method_ref method = rt_runtime_method_of(function);
	struct rt_assembly *assembly = rt_assemblies_find(method.module);
	if (!assembly || !(method.token & RT_TOKEN_ROW) || !rt_assembly_metadata(assembly))
		return;
	struct rt_text name;
	rt_name_definition(&name, assembly, method.token, NULL);
	fwrite(&address, sizeof(address), 1, out);
	fwrite(name.bytes, name.length + 1, 1, out);
}

struct iovec rt_jit_name_targets(struct iovec code)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&bytes, &size);
	if (!out)
		return (struct iovec){0};
	const uint8_t *start = code.iov_base, *end = start + code.iov_len;
	for (const uint8_t *at = start; at < end; at++) {
		uintptr_t address;
		rt_function_id function = callee_of(at, start, end, &address);
		if (function)
			add_target(out, address, function);
	}
	bool is_whole = fclose(out) == 0 && bytes;
	return (struct iovec){bytes, is_whole ? size : 0};
}
