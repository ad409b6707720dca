/*
 * Numbers for things that are known by a list of loaded types: the instantiations of a generic
 * method, and exceptions. They form a tree with a level for each type. Readers take no lock.
 */
#pragma once

#include <stdatomic.h>

#include "agent-clr/names/loaded_types.h"

struct rt_instance {
	/* Of a leaf. It comes first, as probes read it through the node's address. */
	uint32_t number;
	uint32_t depth;
	_Atomic rt_class_id type;
	struct rt_instance_table *_Atomic children;
	struct rt_instance *parent;
	/* How the type is spelled. */
	char *name;
};

struct rt_instance_tree {
	struct rt_instance root;
	uint32_t levels;
	/* Gives the number of a new leaf, whose own type is `last`. */
	uint32_t (*define)(struct rt_instance_tree *tree, struct rt_type_list types,
			   rt_class_id last);
};

/* Never waits. Gives NULL if there is no such child yet, or if `parent` is NULL. */
struct rt_instance *rt_instance_find(const struct rt_instance *parent, rt_class_id type);

/* Finds or makes the child. Without memory, gives a node whose events are counted as lost. */
struct rt_instance *rt_instance_add(struct rt_instance *parent, rt_class_id type);

/* Defines each leaf again, for a new recording. A tree with no levels has its root as one. */
void rt_instance_tree_renumber(struct rt_instance_tree *tree);

/* Whether the collector has switched any leaf off. */
bool rt_instance_tree_has_one_off(struct rt_instance_tree *tree);

/* Frees all below the root. No thread may be reading the tree. */
void rt_instance_tree_clear(struct rt_instance_tree *tree);

/* The ids of an unloaded module's types will be reused, so no node may answer to them. */
void rt_instances_forget_module(rt_module_id module);
