/*
 * Arguments and results, under --args.
 *
 * Values travel as 32-bit lanes, three in a note, in a run of notes before their event. A run has
 * each known value in as many lanes as its size needs. Then comes the text of each known string,
 * from the start of a note: a lane from rt_text_head(), and its bytes.
 *
 * Only the collector can read debug information, so a native hook follows a plan that the collector
 * has made for its site. The plans take the first quarter of the ring's text area:
 *
 *   rt_plan_desk | a word for each site | a word for each module | what those words point to
 */
#pragma once

#include "proto/ring.h"

/* Traces store these numbers. An enumeration is an integer that has enumerators. */
enum rt_value_kind {
	/* Never known: a struct, say. */
	RT_VALUE_OPAQUE = 0,
	RT_VALUE_SIGNED = 1,
	RT_VALUE_UNSIGNED = 2,
	/* Of 4 or 8 bytes, or the x87's 10. */
	RT_VALUE_FLOAT = 3,
	RT_VALUE_BOOLEAN = 4,
	/* C's char, which is signed; or with 2 bytes a unit of UTF-16. */
	RT_VALUE_CHARACTER = 5,
	RT_VALUE_POINTER = 6,
	/* A pointer, with a text. */
	RT_VALUE_STRING = 7,
	/* Only a text, in UTF-16. Its size is 0. */
	RT_VALUE_MANAGED_STRING = 8,
	/* A managed reference: 1 unless it is null. */
	RT_VALUE_OBJECT = 9,
	RT_VALUE_KINDS = 10
};

enum rt_value_part {
	RT_ARGUMENTS,
	RT_RESULT,
	RT_VALUE_PARTS
};

enum {
	/* Later parameters are unknown. */
	RT_MAX_VALUES = 32,
	RT_MAX_VALUE_BYTES = 16,
	RT_MAX_ENUMERATORS = 1024,
	/* In bytes, or in units of UTF-16. */
	RT_MAX_TEXT_UNITS = 128,
	RT_LANE_BYTES = 4,
	RT_NOTE_LANES = 3,
	RT_MAX_VALUE_LANES = RT_MAX_VALUES * RT_MAX_VALUE_BYTES / RT_LANE_BYTES,
};

static inline bool rt_value_has_text(enum rt_value_kind kind)
{
	return kind == RT_VALUE_STRING || kind == RT_VALUE_MANAGED_STRING;
}

static inline uint32_t rt_lanes_for(uint32_t bytes)
{
	return (bytes + RT_LANE_BYTES - 1) / RT_LANE_BYTES;
}

/* A run has a note even if nothing is known, so that its event takes no other's. */
static inline uint32_t rt_notes_for(uint32_t lanes)
{
	return lanes ? (lanes + RT_NOTE_LANES - 1) / RT_NOTE_LANES : 1;
}

/* The first two lanes stand in place of the note's time. */
static inline uint64_t rt_value_word(bool begins_run, uint32_t site, uint32_t third_lane)
{
	return (uint64_t)third_lane << RT_POSITION_SHIFT | site << RT_SITE_SHIFT |
	       (begins_run ? RT_NOTE_VALUES : RT_NOTE_MORE_VALUES) << RT_KIND_SHIFT;
}

enum rt_text_state {
	RT_TEXT_WHOLE,
	RT_TEXT_CUT,
	RT_TEXT_UNREADABLE,
	RT_TEXT_NULL,
	RT_TEXT_STATES
};

static inline uint32_t rt_text_head(enum rt_text_state state, uint32_t bytes)
{
	return (bytes * RT_TEXT_STATES) + state;
}

/* What a lane's offset counts from. */
enum rt_lane_base {
	/* The stack and frame pointers of the hook's caller. */
	RT_BASE_STACK,
	RT_BASE_FRAME,
	/* The hook's copy of general registers, 8 bytes each: see below. */
	RT_BASE_REGISTERS,
	/* For _penter and _pexit: an rt_float_registers. */
	RT_BASE_FLOATS,
	RT_LANE_BASES
};

/* The registers that each kind of hook has a copy of, in its order, by their DWARF numbers. */
#define RT_PENTER_REGISTERS {9, 4, 5, 8, 2, 1, 0}
#define RT_CLASSIC_REGISTERS {15, 14, 13, 12, 6, 3}

struct rt_float_registers {
	/* The low halves. */
	uint64_t vectors[8];
	uint64_t x87_top[2];
};

/* The 32 bits at `offset` from `base`, and `mask`, or `constant`. */
struct rt_lane {
	uint32_t base;
	int32_t offset;
	uint32_t mask, constant;
};

struct rt_value_plan {
	uint8_t notes, texts;
	bool reads_vectors, reads_x87;
	/* For each text, the first lane of its pointer. */
	uint8_t text_lanes[RT_MAX_VALUES];
	/* Three for each note. */
	struct rt_lane lanes[];
};

/* Where a module has the code of chosen functions, by its file's addresses and in order. */
struct rt_chosen_code {
	uint64_t count;
	struct rt_chosen_range {
		uint64_t start, end;
	} ranges[];
};

/*
 * A native site's word is one of these, or the offset of its rt_value_plan. A module's is 0 until
 * the collector has given the offset of its rt_chosen_code; sites outside that need not ask.
 *
 * A managed site's word is 0, or the offset of its method's rt_told_signature, which may be
 * anywhere in the text area.
 */
enum {
	RT_PLAN_NONE,
	RT_PLAN_ASKED,
};

struct rt_plan_desk {
	/* The last site that has asked, and the last that has been answered, which is a futex. */
	_Alignas(64) _Atomic uint32_t asked;
	_Atomic uint32_t answered;
	/* One more than `answered` was when a thread gave up waiting. */
	_Atomic uint32_t given_up;
	_Alignas(64) _Atomic uint32_t words[];
};

static inline uint32_t rt_plan_area_bytes(const struct rt_ring *ring)
{
	return ring->geometry.text_bytes / 4;
}

static inline struct rt_plan_desk *rt_plan_desk(const struct rt_ring *ring)
{
	return (struct rt_plan_desk *)ring->text;
}

static inline _Atomic uint32_t *rt_module_word(const struct rt_ring *ring, uint32_t module)
{
	return &rt_plan_desk(ring)->words[ring->geometry.sites + module];
}

enum {
	RT_MAX_TOLD_SIGNATURE_BYTES = 1 << 20
};

/* Its module, and in `*address` a place in its function's code. */
static inline uint16_t rt_code_of_site(const struct rt_ring_site *site, uint64_t *address)
{
	bool is_nameless = site->kind == RT_SITE_PENTER || site->kind == RT_SITE_PEXIT;
	*address = is_nameless ? site->address - 1 : site->function;
	return is_nameless ? site->address_module : site->function_module;
}

/* A managed signature is its size in 4 bytes, and then these, each with a name and a type. */
struct rt_told_entry {
	/*
	 * An enumerator's, which belongs to the entry before it that is not one. Else the lanes
	 * that the value takes in a run: generic code sends two, whatever its type is.
	 */
	uint64_t value;
	uint8_t is_enumerator, part, kind, size;
	/* Of the two texts that follow, with the NUL after each. */
	uint32_t text_bytes;
};
