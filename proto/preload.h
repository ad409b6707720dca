/* Whether a program's loader can take the preloaded agent. The launcher and the agent both ask. */
#pragma once

#include <elf.h>
#include <features.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define RT_AGENT_FILE "libringtrace-agent.so"

/*
 * A folder in the agent's path. glibc's loader puts the processor's name in its place, and finds a
 * link there. musl's does not, and passes over the agent in silence, whoever starts the program.
 */
#define RT_GLIBC_ONLY "${PLATFORM}"

/* AddressSanitizer would end the program for having a library loaded before it. */
#define RT_ASAN_OPTION "verify_asan_link_order=0"

enum rt_loader {
	/* Also if there is none, or the program cannot be read. */
	RT_LOADER_FITS,
	/* It would end the program, unless the agent's path has RT_GLIBC_ONLY. */
	RT_LOADER_MUSL,
	/* A 32-bit one would complain on stderr, and an older glibc's would end the program. */
	RT_LOADER_UNFIT,
};

enum {
	/* Holds a file's program headers and its build ID. */
	RT_FILE_HEAD_BYTES = 1024,
	/* As the kernel has it. */
	RT_MOST_NESTED_SCRIPTS = 5,
};

/* What was read, and zeros after it. */
union rt_file_piece {
	char text[RT_FILE_HEAD_BYTES + 1];
	Elf64_Ehdr elf;
};

/* The caller finds room for this, as a program may call exec on a small stack. */
struct rt_loader_scratch {
	/* A script's head holds the path of the next. */
	union rt_file_piece heads[2], loader_path, loader;
	Elf64_Phdr segments[RT_FILE_HEAD_BYTES / sizeof(Elf64_Phdr)];
};

struct rt_file_reader {
	/* Gives the number of bytes read, or -1. Two reads in a row with one `path` pointer are of
	 * one file. */
	long (*read)(struct rt_file_reader *reader, const char *path, void *out, size_t size,
		     uint64_t offset);
};

static inline bool rt_read_piece(struct rt_file_reader *reader, const char *path, uint64_t offset,
				 union rt_file_piece *out)
{
	memset(out, 0, sizeof(*out));
	return reader->read(reader, path, out->text, RT_FILE_HEAD_BYTES, offset) > 0;
}

/* Any but our own must be of a glibc that is as new as the one that we were built with. */
static inline enum rt_loader rt_judge_loader(struct rt_file_reader *reader, const char *path,
					     union rt_file_piece *piece)
{
	static const char mark[] = " release version 2.";
	const size_t stride = RT_FILE_HEAD_BYTES - (2 * sizeof(mark));
	const void *own = (const void *)getauxval(AT_BASE);
	if (strstr(path, "/ld-musl-"))
		return RT_LOADER_MUSL;
	if (!rt_read_piece(reader, path, 0, piece) ||
	    (own && memcmp(piece->text, own, RT_FILE_HEAD_BYTES) == 0))
		return RT_LOADER_FITS;
	for (uint64_t at = 0; rt_read_piece(reader, path, at, piece); at += stride) {
		const char *found = memmem(piece->text, RT_FILE_HEAD_BYTES, mark, strlen(mark));
		if (found && strtoul(found + strlen(mark), NULL, 10) >= __GLIBC_MINOR__)
			return RT_LOADER_FITS;
	}
	return RT_LOADER_UNFIT;
}

static inline enum rt_loader rt_judge_elf(struct rt_file_reader *reader, const char *path,
					  const Elf64_Ehdr *elf, Elf64_Half own_machine,
					  struct rt_loader_scratch *scratch)
{
	if (elf->e_ident[EI_CLASS] != ELFCLASS64)
		return RT_LOADER_UNFIT;
	/* An emulator may start a program that does fit. */
	if (elf->e_machine != own_machine)
		return RT_LOADER_FITS;
	const Elf64_Phdr *segments = memset(scratch->segments, 0, sizeof(scratch->segments));
	reader->read(reader, path, scratch->segments, sizeof(scratch->segments), elf->e_phoff);
	for (size_t i = 0; i < elf->e_phnum && i < sizeof(scratch->segments) / sizeof(*segments);
	     i++) {
		if (segments[i].p_type == PT_INTERP &&
		    rt_read_piece(reader, path, segments[i].p_offset, &scratch->loader_path))
			return rt_judge_loader(reader, scratch->loader_path.text, &scratch->loader);
	}
	const bool is_loader = strstr(path, "/ld-linux") || strstr(path, "/ld-musl-");
	return is_loader ? rt_judge_loader(reader, path, &scratch->loader) : RT_LOADER_FITS;
}

static inline enum rt_loader rt_loader_of(struct rt_file_reader *reader, const char *path,
					  struct rt_loader_scratch *scratch)
{
#ifdef __x86_64__
	const Elf64_Half own_machine = EM_X86_64;
#else
	const Elf64_Half own_machine = EM_AARCH64;
#endif
	for (int i = 0; i <= RT_MOST_NESTED_SCRIPTS; i++) {
		union rt_file_piece *head = &scratch->heads[i % 2];
		rt_read_piece(reader, path, 0, head);
		if (memcmp(head->text, ELFMAG, SELFMAG) == 0)
			return rt_judge_elf(reader, path, &head->elf, own_machine, scratch);
		if (memcmp(head->text, "#!", 2) != 0)
			break;
		char *interpreter = head->text + 2 + strspn(head->text + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		path = interpreter;
	}
	return RT_LOADER_FITS;
}
