/*
 * What an ELF file says of its functions. Addresses are the file's own (a run-time address less the
 * load bias). One image serves one thread at a time; different images are independent.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/stack_frame.h"
#include "symbols/debug_opener.h"

struct rt_image;

/* The strings belong to the image, and are never NULL. */
struct rt_symbol {
	/* As the programmer wrote it, without parameters; else "module+0xoffset". */
	const char *name;
	/* Demangled with parameters, or mangled if only the name could be read; empty for C. */
	const char *signature;
	/* As the linker knows it, without a clone suffix; empty if it has no symbol. */
	const char *linkage_name;
	/* Empty and 0 until rt_image_source() has found them. */
	const char *file;
	uint32_t line;
};

/*
 * A call to an enter hook, as the agent first saw it. A compiler may merge the calls of inlined
 * copies, so one return address can serve several functions.
 */
struct rt_hook_call {
	/* The hook's return address, in this image. */
	uint64_t return_address;
	/* The function that was entered. It may lie in another image; then its address is 0. */
	uint64_t function_address;
	const char *linkage_name;
	/* The frame pointer register less the stack pointer, in the hook's caller. */
	int64_t frame_pointer_distance;
};

struct rt_hook_site {
	/* The hook is in a copy of the function that was inlined into another, or into itself. */
	bool inlined;
	/*
	 * Bytes from the stack pointer at the hook's return address up to the canonical frame
	 * address, if that is the same on every call; else 0. Never a guess.
	 */
	uint32_t frame_size;
};

/*
 * Keeps a duplicate of `fd` until it is closed, and reads symbols and debug information when first
 * needed. Nothing is mapped, so a file that shrinks meanwhile raises no SIGBUS. `path` names the
 * module, and is where a debuglink is sought. `opener` must outlive the image.
 */
RT_MUST_CHECK struct rt_error *rt_image_open(int fd, const char *path,
					     const struct rt_debug_opener *opener,
					     struct rt_image **out);
/* The same, but `fd` must outlive it. */
RT_MUST_CHECK struct rt_error *rt_image_borrow(int fd, const char *path,
					       const struct rt_debug_opener *opener,
					       struct rt_image **out);
/* Accepts NULL. */
void rt_image_close(struct rt_image *image);

/* Gives the length, 0 if the file has none. */
size_t rt_image_build_id(const struct rt_image *image, const uint8_t **id);

/* Whether the file or its separate debug file has a symbol table to name static functions. */
bool rt_image_has_names(struct rt_image *image);

/* Appends the address of each function that has a symbol. */
RT_MUST_CHECK struct rt_error *rt_image_list_functions(struct rt_image *image, rt_numbers *out);

/* These answer for any address, however malformed the file. They fail only for memory. */
RT_MUST_CHECK struct rt_error *rt_image_symbol(struct rt_image *image, uint64_t function_address,
					       struct rt_symbol *out);
/* Fills in the file and line alone. The first call may take long: it reads the debug information.
 */
RT_MUST_CHECK struct rt_error *rt_image_source(struct rt_image *image, uint64_t function_address,
					       struct rt_symbol *out);
/*
 * Appends the frames that stand at `address`: any inlined copies, innermost first, and then their
 * host. Their strings belong to the image. For a return address, give one less.
 */
RT_MUST_CHECK struct rt_error *rt_image_frames_at(struct rt_image *image, uint64_t address,
						  rt_stack_frames *out);
/* The address of the function that holds `address`: one for all its clones and pieces. */
RT_MUST_CHECK struct rt_error *rt_image_function_at(struct rt_image *image, uint64_t address,
						    uint64_t *out);
RT_MUST_CHECK struct rt_error *rt_image_hook_site(struct rt_image *image,
						  const struct rt_hook_call *call,
						  struct rt_hook_site *out);

struct rt_hooked_function {
	/* As rt_image_function_at() gives it; 0 unless that function has an enter hook. */
	uint64_t address;
	bool has_penter;
};

RT_MUST_CHECK struct rt_error *rt_image_hooked_function_at(struct rt_image *image, uint64_t address,
							   struct rt_hooked_function *out);

/* From the registers at some address to those of the caller. */
struct rt_unwind_step {
	/* The canonical frame address is the stack or the frame pointer, plus this offset. */
	bool is_from_frame_pointer;
	int64_t frame_offset;
	/* Where these are saved, from that address; else 0. No caller means no return address. */
	int64_t return_address, frame_pointer;
};

/* False if there is no rule for `address`, or it has another form. */
bool rt_image_unwind(struct rt_image *image, uint64_t address, struct rt_unwind_step *out);

/* Whether all its rules for unwinding may be given to libdw: see frame_limits.h. */
bool rt_image_has_modest_rules(struct rt_image *image);
