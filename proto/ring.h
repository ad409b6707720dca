/*
 * The shared-memory ABI between an agent and the collector.
 *
 * Each process has one sparse memfd, sealed against shrinking:
 *
 *   header | bitmaps | threads | block links | modules | sites | remarks | index | text | blocks
 *
 * A thread owns a slot and a chain of blocks, and appends 16-byte records to the last of them. It
 * seals a block by linking the next. The collector follows each chain, and gives the blocks back.
 * Modules, sites and text are append-only tables, each entry complete before a record names it, so
 * a definition never has to overtake another thread's events.
 *
 * Zeroed memory is a valid empty ring. The collector trusts none of it; the geometry comes once,
 * in the handshake (proto/handshake.h).
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * word:  63 .. 32   31 .. 8   7 .. 2   1 .. 0
 *        position   site      kind     lap        an event
 *        payload              kind     lap        a note
 *
 * `ticks` is 0 for an event in RT_MODE_UNTIMED.
 *
 * `word` is stored last. A record is there once its lap equals its block's, which flips each time
 * that the block is filled: nobody has to clear a block, or to publish a head.
 */
struct rt_record {
	_Atomic uint64_t ticks;
	_Atomic uint64_t word;
};

enum {
	RT_KIND_SHIFT = 2,
	RT_KIND_MASK = 63,
	RT_SITE_SHIFT = 8,
	RT_SITE_BITS = 24,
	RT_PAYLOAD_SHIFT = 8,
	RT_POSITION_SHIFT = 32,
};

enum rt_record_kind {
	RT_RECORD_LEAVE = 0,
	RT_RECORD_ENTER = 1,

	/* The rest are notes, given here with their payloads. */
	RT_NOTE_PADDING = 2,
	/* The agent held the thread up for this many ticks, ending now. */
	RT_NOTE_STALL = 3,
	/* Events were dropped before this point: the thread's total so far. */
	RT_NOTE_GAP = 4,
	/*
	 * A signal handler ran between the reserving and the writing of the record at this offset
	 * in the blocks. If the collector met a hole there, the record belongs here.
	 */
	RT_NOTE_LATE = 5,
	/* RT_CALIBRATION_EVENTS events, back to back, took this many ticks. */
	RT_NOTE_PROBE_COST = 6,
	/* longjmp or setcontext is about to go to this position. */
	RT_NOTE_JUMP = 7,
	/* swapcontext is about to leave this stack, under this serial number. */
	RT_NOTE_SUSPEND = 8,
	/* The stack that was suspended under this serial number is about to run. */
	RT_NOTE_RESUME = 9,
	/* The signal stack: its lowest position, and above it its size in RT_STACK_SIZE_UNIT bytes.
	 */
	RT_NOTE_ALTSTACK = 10,
	/* The thread is about to fork. The child's handshake repeats this serial number. */
	RT_NOTE_FORK = 11,
	/* The thread's function is over. Destructors may still run. */
	RT_NOTE_THREAD_EXIT = 12,
	/* Counts as an event: a managed leave's site, and above it the site of the exception. */
	RT_NOTE_THROWN_LEAVE = 13,
	/* The thread's own stack, given as in RT_NOTE_ALTSTACK. */
	RT_NOTE_OWN_STACK = 14,

	/*
	 * In an attached recording, a thread's first event, and its first after a gap, follow the
	 * notes that tell its outer frames. All but the last have an address in place of their
	 * time.
	 *
	 * A word of the stack that points into it or into a module: where the word is, as a
	 * position, and above it that module. They go up the stack, after three that stand
	 * for registers: where the hook returns to, and its caller's frame and stack pointers.
	 */
	RT_NOTE_STACK_WORD = 15,
	/* A managed frame, outermost first: its stack pointer, with its method's enter site. */
	RT_NOTE_OUTER_METHOD = 16,
	/* Ends those. The site of the native event that follows; or 0 after all managed frames. */
	RT_NOTE_CALLERS = 17,
	/* The managed outer frames at this position and below it have returned. */
	RT_NOTE_CALLERS_RETURNED = 18,
	/*
	 * Follows a leave in RT_MODE_TELLS_TARGET, with its site and position. In place of its time
	 * is where the function jumps to, or 0 if that is not known; and RT_TARGET_IS_FIXED.
	 */
	RT_NOTE_TAIL_JUMP = 19,
	/* A C++ exception has been caught at this position. */
	RT_NOTE_CATCH = 24,

	/*
	 * These come before an enter in RT_MODE_STACKED, and tell its callers, innermost first.
	 *
	 * The RT_NOTE_STACK_WORD notes so far are a run of native frames. The enter's site if they
	 * begin at its hook; else 0.
	 */
	RT_NOTE_NATIVE_CALLERS = 25,
	/* The site of an RT_SITE_CLR_PLACE. */
	RT_NOTE_MANAGED_CALLER = 26,
	/* Ends them, with the enter's site. Its time is when the hook began. */
	RT_NOTE_ENTRY_STACK = 27,

	/* As RT_NOTE_PROBE_COST, in RT_MODE_UNTIMED. Only an agent that sends it knows that mode.
	 */
	RT_NOTE_UNTIMED_COST = 28,

	/* The first of a run of notes with an event's values, and the rest: see proto/values.h. */
	RT_NOTE_VALUES = 35,
	RT_NOTE_MORE_VALUES = 36,

	/* See proto/async.h. */
	RT_NOTE_ASYNC_RESUME = 45,
	RT_NOTE_ASYNC_AWAIT = 46,
	RT_NOTE_ASYNC_BOXED = 47,
	RT_NOTE_ASYNC_DONE = 48,
};

/* The jump is not through a pointer of the program's. */
#define RT_TARGET_IS_FIXED ((uint64_t)1 << 63)

enum {
	RT_CALIBRATION_EVENTS = 64,
	RT_STACK_SIZE_UNIT = 256,
	RT_POSITION_UNIT = 4,
	/* Of one thread's outer frames. */
	RT_MAX_CALLER_NOTES = 8192,
};

/* A position is a stack address in 32 bits. Compare two by their signed difference. */
static inline uint32_t rt_position(uintptr_t stack_address)
{
	return (uint32_t)(stack_address / RT_POSITION_UNIT);
}

static inline uint64_t rt_stack_payload(uintptr_t bottom, size_t size)
{
	uint64_t units = (size + RT_STACK_SIZE_UNIT - 1) / RT_STACK_SIZE_UNIT;
	return (units < 0xffffff ? units : 0xffffff) << 32 | rt_position(bottom);
}

/* Sizes of the parts. Blocks and threads are numbered from 0, modules and sites from 1. */
struct rt_ring_geometry {
	uint32_t block_bytes;
	uint32_t blocks;
	/* The ring is full when this many sealed blocks wait for the collector. */
	uint32_t backlog_limit;
	uint32_t threads;
	uint32_t modules;
	uint32_t sites;
	uint32_t index_entries; /* a power of two */
	uint32_t text_bytes;
};

enum {
	RT_MIN_BLOCK_BYTES = 256,
	RT_MAX_BLOCK_BYTES = 32 << 10,
	RT_MAX_BACKLOG_BYTES = 1 << 30,
	RT_MAX_THREADS = 1 << 14,
	RT_MAX_MODULES = 1 << 16,
	RT_MAX_SITES = 1 << 20,
	RT_MAX_INDEX_ENTRIES = 1 << 21,
	RT_MAX_TEXT_BYTES = 64 << 20,
	RT_MAX_ARGUMENT_BYTES = 16 << 10,
};

/* The blocks begin on a page, or madvise would refuse them. */
#ifdef __aarch64__
#define RT_LARGEST_PAGE_BYTES (64 << 10)
#else
#define RT_LARGEST_PAGE_BYTES (4 << 10)
#endif

/* A string in the text area. */
struct rt_ring_text {
	uint32_t offset, size;
};

/* Set in `collector` by the kernel if that dies, as it is a robust futex. */
#define RT_COLLECTOR_GONE 0x40000000U

enum rt_doorbell {
	RT_COLLECTOR_AWAKE,
	RT_COLLECTOR_ASLEEP
};

/* What the native agent has seen of .NET in the process, until the profiler says that it is in. */
enum rt_dotnet {
	RT_DOTNET_ABSENT,
	RT_DOTNET_LOADED,
	RT_DOTNET_OTHER_PROFILER,
	RT_DOTNET_DIAGNOSTICS_OFF,
	RT_DOTNET_NATIVE_AOT,
	RT_DOTNET_PROFILED,
};

/* One instant on CLOCK_MONOTONIC, and on the process's CPU clock, which runs on through exec. */
struct rt_usage {
	uint64_t monotonic_ns, cpu_ns;
};

/* How the program said that it was about to end. One that is killed says nothing. */
enum rt_parting {
	RT_PARTING_NONE,
	RT_PARTING_EXIT,
	RT_PARTING_EXEC,
};

/*
 * A circular buffer in the text area, for entries that are too large to be records: see
 * proto/jit.h. Each is its size in 8 bytes, and then that many.
 */
struct rt_ring_journal {
	/* Set before the first entry. */
	struct rt_ring_text area;
	/* The bytes that the agent has ever written, and those that the collector has taken. */
	_Atomic uint64_t head, tail;
	/* Entries that were dropped. */
	_Atomic uint64_t lost;
};

struct rt_ring_header {
	/* The control block: all that flows from the collector to the agent, with the modes. */
	_Atomic uint32_t collector;
	/* Set to have the agent stop for good. What it has written is still to be drained. */
	_Atomic uint32_t stop;
	/* Changes several times a second while the collector runs. */
	_Atomic uint32_t heartbeat;
	/* If not 0, a lower `backlog_limit`: this ring's share of a memory budget. */
	_Atomic uint32_t backlog_share;
	/* Not every function is chosen, so a new site is worth the doorbell. */
	_Atomic uint32_t judges_sites;

	/* Sealed blocks not yet drained. A futex: writers set `writers_wait` and wait on it. */
	_Atomic uint32_t backlog;
	_Atomic uint32_t writers_wait;
	/* A futex that the collector sleeps on, between its polls of part-filled blocks. */
	_Atomic uint32_t doorbell;

	/* No slot from here up has been used. */
	_Atomic uint32_t thread_high_water;
	/* Some module calls hooks, whether or not one has fired. */
	_Atomic uint32_t has_hooks;
	/* Some module was compiled with -pg alone, which has no hook for a return. */
	_Atomic uint32_t has_mcount;
	_Atomic uint32_t dotnet;
	_Atomic uint32_t remark_count;
	/* Set with each new site. The collector clears it. */
	_Atomic uint32_t has_new_sites;
	/* Events dropped for want of a thread slot, or before the C library could run. */
	_Atomic uint64_t lost_without_thread;

	struct rt_ring_text executable;
	/* Each argument ends with a NUL. One byte past RT_MAX_ARGUMENT_BYTES stands for the rest.
	 */
	struct rt_ring_text arguments;
	struct rt_ring_journal journal;

	/* Stored after `parted`. */
	_Atomic uint32_t parting;
	struct rt_usage parted;
	uint64_t parted_ticks;
	/* Raised by each forked child as it begins, so that one that cannot greet is still counted.
	 */
	_Atomic uint32_t forked_children;
	/* See proto/pauses.h. */
	struct rt_ring_journal pauses;
	/* An offset in the text area, or 0: see proto/traced_targets.h. */
	_Atomic uint32_t traced_targets;
};

enum rt_thread_state {
	RT_THREAD_FREE,
	RT_THREAD_LIVE,
	/* Set by the agent, which counts the last block as sealed. The collector frees the slot. */
	RT_THREAD_DEAD,
};

struct rt_ring_thread {
	_Alignas(64) _Atomic uint32_t state;
	uint32_t tid;
	uint32_t first_block;
	/* Not a thread, but a child of vfork on its way to exec. */
	uint32_t is_vfork_child;
	_Atomic uint64_t lost_events;
	_Atomic uint64_t name[2];
};

struct rt_ring_link {
	/* The thread's next block, plus one; 0 until this one is sealed. */
	_Atomic uint32_t next;
	/* Kept by the collector: the block's lap is 1 if this is even, else 2. */
	uint32_t times_filled;
};

static inline uint32_t rt_ring_lap(const struct rt_ring_link *link)
{
	return 1 + (link->times_filled & 1);
}

/* Tells one version of one file from all others. Zero if the agent could not open the file. */
struct rt_file_identity {
	uint64_t device, inode, size, modified_ns;
};

struct rt_ring_module {
	struct rt_file_identity file;
	/* A run-time address less the file's own. */
	uint64_t bias;
	struct rt_ring_text path;
	/* For an assembly. Its `file` may be a bundle that holds it. */
	struct rt_file_identity pdb;
	uint8_t mvid[16];
	/* Not 0 unless it is a part of .NET itself. */
	uint64_t is_applications;
};

enum rt_site_kind {
	RT_SITE_CYG_ENTER = 1,
	/* One for each function, as leave hooks are often reached by a jump. */
	RT_SITE_CYG_LEAVE = 2,
	/* A method has two sites in a row. Its probes know their numbers, and need no index. */
	RT_SITE_CLR_ENTER = 3,
	RT_SITE_CLR_LEAVE = 4,
	/* Only the name of a type. */
	RT_SITE_EXCEPTION = 5,
	/*
	 * These have only an `address`. Their position is that of their function's return address.
	 * In a stub, `function` is the hook's return address, and `address` is in the function.
	 */
	RT_SITE_PENTER = 6,
	RT_SITE_PEXIT = 7,
	/* A place in a method, with no probe. Above the token is its IL offset. */
	RT_SITE_CLR_PLACE = 8,
	/* One call of a classic leave hook. It has a plan for the result, and no events. */
	RT_SITE_CYG_RESULT = 12,
};

/* The site of an event that found the table full. */
enum {
	RT_SITE_OVER_LIMIT = 0
};

struct rt_ring_site {
	/* An address, or a metadata token. */
	uint64_t function;
	union {
		/* The hook's return address. */
		uint64_t address;
		/* Managed: the name, a NUL, and the signature. */
		struct rt_ring_text names;
	};
	union {
		/* The caller's frame pointer less its stack pointer, when it first ran; or -1. */
		int32_t frame_pointer_distance;
		/* In a stub: whether a return follows the hook, and not a tail call. */
		int32_t returns;
		/* Managed: see proto/async.h. */
		uint32_t async_role;
	};
	union {
		/* Its entry in the site index. */
		uint32_t entry;
		/* Managed: its rt_site_mode. */
		_Atomic uint32_t mode;
	};
	/* The modules of `function` and of `address`; 0 for none. */
	uint16_t function_module, address_module;
	uint32_t kind;
};

/* What an agent has to say, other than events. Each has a subject and a detail, both text. */
enum rt_remark_kind {
	/* The subject is a sentence for the user. */
	RT_REMARK_NOTICE = 1,
	/* The subject is a chosen function that runs untraced; the detail is why. */
	RT_REMARK_SKIPPED = 2,
	/*
	 * The subject is the name of a method, or the path of an assembly, that was held against
	 * the user's patterns. From these the collector tells a pattern that matches nothing.
	 */
	RT_REMARK_FUNCTION_SEEN = 3,
	RT_REMARK_MODULE_SEEN = 4,
	/* Not text, but an rt_stub_table: see proto/stubs.h. */
	RT_REMARK_PATCHED = 9,
	/* The subject is the path of a module that was to be patched; the detail is why it is not.
	 */
	RT_REMARK_NOT_PATCHED = 10,
};

struct rt_ring_remark {
	uint32_t kind;
	/* The subject, a NUL, and the detail. */
	struct rt_ring_text text;
};

enum rt_site_mode {
	RT_MODE_TIMED = 0,
	RT_MODE_OFF = 1,
	/*
	 * Timed, with the stack at each entry. Under --stack each native enter site begins so,
	 * until the collector has seen its name. Every hook then takes the slow path.
	 */
	RT_MODE_STACKED = 2,
	/* Recorded without reading the clock. */
	RT_MODE_UNTIMED = 3,
	/* Timed, and a native site may have a plan: see proto/values.h. */
	RT_MODE_VALUES = 4,

	/*
	 * The rest are added to any mode but RT_MODE_OFF, for a _pexit that a jump follows: see
	 * agent-native/tail_calls.h. The collector keeps those that it does not know.
	 */
	RT_MODE_TAIL_BITS = 0xf8,
	/* It waits for its tail call. */
	RT_MODE_AFTER_TAIL_CALL = 8,
	/* A timed leave has an RT_NOTE_TAIL_JUMP. */
	RT_MODE_TELLS_TARGET = 16,
};

static inline enum rt_site_mode rt_mode_in(uint32_t site_and_mode)
{
	return (uint8_t)site_and_mode & ~RT_MODE_TAIL_BITS;
}

/*
 * The table that a hook looks itself up in. The first place tried follows the code's address, so
 * that code which runs together shares pages and cache lines here too.
 */
struct rt_ring_entry {
	_Atomic uint64_t key;
	/*
	 * The site, shifted to its place in a record's word, and below it the rt_site_mode. The
	 * collector changes that by compare-and-swap, as the entry may have gone to another site.
	 */
	_Atomic uint32_t site_and_mode;
	/* Its events that were counted as lost. The collector takes them, and checks the choice. */
	_Atomic uint32_t dropped;
};

/* One mapping of a ring. A bitmap's bit is set by the agent to take, and cleared to give back. */
struct rt_ring {
	struct rt_ring_geometry geometry;
	struct rt_ring_header *header;
	_Atomic uint64_t *taken_blocks, *taken_threads;
	struct rt_ring_thread *threads;
	struct rt_ring_link *links;
	struct rt_ring_module *modules;
	struct rt_ring_site *sites;
	/* As many as sites. */
	struct rt_ring_remark *remarks;
	struct rt_ring_entry *index;
	char *text;
	char *blocks;
	/* Where calibration writes. Nobody reads it. */
	struct rt_record *scratch;
};

static inline void *rt_ring_carve(char *base, size_t *used, size_t count, size_t size, size_t align)
{
	size_t start = (*used + align - 1) & ~(align - 1);
	*used = start + count * size;
	return base ? base + start : NULL;
}

/* Points `ring` into the mapping at `base`, and gives its size. With NULL, only gives the size. */
static inline size_t rt_ring_lay_out(struct rt_ring *ring, void *base)
{
	const struct rt_ring_geometry *shape = &ring->geometry;
	size_t used = 0;
#define RT_CARVE(part, count, align) \
	ring->part = rt_ring_carve(base, &used, count, sizeof(*ring->part), align)
	RT_CARVE(header, 1, 64);
	RT_CARVE(taken_threads, shape->threads / 64 + 1, 64);
	RT_CARVE(taken_blocks, shape->blocks / 64 + 1, 64);
	RT_CARVE(threads, shape->threads, 64);
	RT_CARVE(links, shape->blocks, 64);
	RT_CARVE(modules, shape->modules, 64);
	RT_CARVE(sites, shape->sites, 64);
	RT_CARVE(remarks, shape->sites, 64);
	RT_CARVE(index, shape->index_entries, 64);
	RT_CARVE(text, shape->text_bytes, 4096);
	RT_CARVE(blocks, (size_t)shape->blocks * shape->block_bytes, RT_LARGEST_PAGE_BYTES);
	RT_CARVE(scratch, RT_CALIBRATION_EVENTS, 64);
#undef RT_CARVE
	return used;
}

static inline uint32_t rt_ring_backlog_limit(const struct rt_ring *ring)
{
	uint32_t share = atomic_load_explicit(&ring->header->backlog_share, memory_order_relaxed);
	return share && share < ring->geometry.backlog_limit ? share : ring->geometry.backlog_limit;
}

/* The backlog at which a writer rings the doorbell. */
static inline uint32_t rt_ring_wake_backlog(const struct rt_ring *ring)
{
	uint32_t usual = (ring->geometry.backlog_limit + 15) / 16;
	uint32_t half = (rt_ring_backlog_limit(ring) + 1) / 2;
	return usual < half ? usual : half;
}

static inline struct rt_record *rt_ring_block(const struct rt_ring *ring, uint32_t block)
{
	return (struct rt_record *)(ring->blocks + (size_t)block * ring->geometry.block_bytes);
}

_Static_assert(sizeof(struct rt_ring_header) <= 192, "an older agent has the next part there");
_Static_assert(sizeof(struct rt_record) == 16, "a record is 16 bytes");
_Static_assert(sizeof(struct rt_ring_entry) == 16, "an index entry is 16 bytes");
_Static_assert(sizeof(struct rt_ring_site) == 32, "a site is 32 bytes");
_Static_assert(sizeof(struct rt_ring_thread) == 64, "a thread slot is one cache line");
