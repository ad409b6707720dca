/*
 * Whole traces as text. A tree lists every call in order, indented by its depth:
 *
 *	main (unfinished)		in parentheses: inlined, and any origin or end that is
 *	  parse (inlined, unwound)	not an ordinary call or return
 *	-- thread			the next thread of the process, by first call
 *	-- process			the next process
 *
 * In an expected tree, "(thrown)" stands for what the toolchain makes of a frame that an exception
 * passed, and inlined copies are left out where they have no hooks.
 * Merged paths are the lines "main;parse CALLS", sorted.
 */
#pragma once

#include "e2e/harness/toolchain.h"

const char *rt_tree_text(const char *trace);
const char *rt_merged_paths(const char *trace);

/* The tree with each inlined copy folded into its host. */
const char *rt_without_inlined(const char *tree);

/* Compares long texts, and shows where they part. */
void rt_expect_lines(const char *what, const char *actual, const char *expected);

/* The program runs as it does untraced, nothing is lost, and this is the tree. */
void rt_expect_command_tree(const char *const *command, const char *expected);

/* The same, for a program that this toolchain has built. */
void rt_expect_toolchain_tree(const struct rt_toolchain *toolchain, const char *const *command,
			      const char *expected);

/* The same under every toolchain. `flags` and `arguments` may be NULL. */
void rt_expect_built_tree(const char *source, const char *const *flags,
			  const char *const *arguments, const char *expected);

/* The same, for the scenario that is the first word of `expected`. */
void rt_expect_tree(const char *source, const char *expected);

/* Under every toolchain, the scenario runs as it does untraced and has these merged paths. */
void rt_expect_paths(const char *source, const char *scenario, const char *expected);

/* The tree of plain.c. */
#define RT_PLAIN_TREE        \
	"main\n"             \
	"  sum_of_squares\n" \
	"    square\n"       \
	"    square\n"       \
	"  show\n"

/* The tree of the scenario "forks" in processes.c. */
#define RT_FORKED_TREE          \
	"forks\n"               \
	"  before\n"            \
	"  split\n"             \
	"  after\n"             \
	"-- process\n"          \
	"forks (inherited)\n"   \
	"  split (inherited)\n" \
	"  in_child\n"
