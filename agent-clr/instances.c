#include "agent-clr/instances.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "agent-native/managed/managed.h"

/* Open addressing, at most half full. One that is outgrown stays, as it may have readers. */
struct rt_instance_table {
	struct rt_instance_table *outgrown;
	size_t mask, count;
	struct rt_instance *_Atomic slots[];
};

/* A node whose type is made, in part, of one from a module that can be unloaded. */
struct dependent {
	struct dependent *next;
	struct rt_instance *node;
	rt_module_id module;
};

enum {
	FIRST_TABLE_SIZE = 4
};

/* Held by writers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct dependent *dependents;
static struct rt_instance no_memory;

static size_t hash(rt_class_id type)
{
	return type * 0x9e3779b97f4a7c15 >> 40;
}

struct rt_instance *rt_instance_find(const struct rt_instance *parent, rt_class_id type)
{
	/* Acquire, here and below: a table or a node is filled in before it is published. */
	struct rt_instance_table *table =
		parent ? atomic_load_explicit(&parent->children, memory_order_acquire) : NULL;
	if (!table)
		return NULL;
	for (size_t i = hash(type);; i++) {
		struct rt_instance *child =
			atomic_load_explicit(&table->slots[i & table->mask], memory_order_acquire);
		if (!child || atomic_load_explicit(&child->type, memory_order_relaxed) == type)
			return child;
	}
}

static void insert(struct rt_instance_table *table, struct rt_instance *child)
{
	/* A forgotten node is only kept to be freed; its address spreads those out. */
	size_t i = hash(child->type ? child->type : (uintptr_t)child);
	while (table->slots[i & table->mask])
		i++;
	table->slots[i & table->mask] = child;
	table->count++;
}

static bool make_room(struct rt_instance *parent)
{
	struct rt_instance_table *old = parent->children;
	if (old && old->count * 2 <= old->mask)
		return true;
	size_t size = old ? 2 * (old->mask + 1) : FIRST_TABLE_SIZE;
	struct rt_instance_table *table = calloc(1, sizeof(*table) + size * sizeof(*table->slots));
	if (!table)
		return false;
	table->outgrown = old;
	table->mask = size - 1;
	for (size_t i = 0; old && i <= old->mask; i++) {
		if (old->slots[i])
			insert(table, old->slots[i]);
	}
	parent->children = table;
	return true;
}

static struct rt_instance_tree *tree_of(struct rt_instance *node)
{
	while (node->parent)
		node = node->parent;
	return (struct rt_instance_tree *)node;
}

static void note_dependency(const struct rt_assembly *assembly, void *node)
{
	struct dependent *dependent =
		assembly->flags & RT_MODULE_COLLECTIBLE ? malloc(sizeof(*dependent)) : NULL;
	if (dependent) {
		*dependent = (struct dependent){dependents, node, assembly->id};
		dependents = dependent;
	}
}

static uint32_t define_leaf(struct rt_instance_tree *tree, const struct rt_instance *leaf)
{
	/* The names stay with the nodes. */
	struct rt_type_list types = rt_type_list_new(tree->levels);
	if (types.count != tree->levels)
		return rt_managed_recording();
	for (const struct rt_instance *node = leaf; node->parent; node = node->parent)
		types.names[node->depth - 1] = node->name;
	uint32_t number = tree->define(tree, types, leaf->type);
	free(types.names);
	return number;
}

static struct rt_instance *make_child(struct rt_instance *parent, rt_class_id type)
{
	struct rt_instance *child =
		parent != &no_memory && make_room(parent) ? calloc(1, sizeof(*child)) : NULL;
	if (!child) {
		no_memory.number = rt_managed_recording();
		return &no_memory;
	}
	child->depth = parent->depth + 1;
	child->type = type;
	child->parent = parent;

	struct rt_text name;
	rt_text_cut(&name, 0);
	rt_spell_loaded_type(&name, type, note_dependency, child);
	child->name = rt_text_take(&name, 0);
	struct rt_instance_tree *tree = tree_of(parent);
	if (child->depth == tree->levels)
		child->number = define_leaf(tree, child);
	insert(parent->children, child);
	return child;
}

struct rt_instance *rt_instance_add(struct rt_instance *parent, rt_class_id type)
{
	struct rt_instance *child = rt_instance_find(parent, type);
	if (child)
		return child;
	int saved_errno = errno;
	pthread_mutex_lock(&lock);
	child = rt_instance_find(parent, type);
	if (!child)
		child = make_child(parent, type);
	pthread_mutex_unlock(&lock);
	errno = saved_errno;
	return child;
}

typedef bool leaf_visitor(struct rt_instance_tree *tree, struct rt_instance *leaf);

/* As deep as a method has type parameters. NOLINTNEXTLINE(misc-no-recursion) */
static bool visit_below(struct rt_instance_tree *tree, struct rt_instance *node,
			leaf_visitor *visit)
{
	if (node->depth == tree->levels)
		return visit(tree, node);
	struct rt_instance_table *table = node->children;
	for (size_t i = 0; table && i <= table->mask; i++) {
		struct rt_instance *child = table->slots[i];
		if (child && child->type && visit_below(tree, child, visit))
			return true;
	}
	return false;
}

/* Until a visit gives true, which it then gives too. */
static bool visit_leaves(struct rt_instance_tree *tree, leaf_visitor *visit)
{
	pthread_mutex_lock(&lock);
	bool has_stopped = visit_below(tree, &tree->root, visit);
	pthread_mutex_unlock(&lock);
	return has_stopped;
}

static bool renumber(struct rt_instance_tree *tree, struct rt_instance *leaf)
{
	leaf->number = define_leaf(tree, leaf);
	return false;
}

void rt_instance_tree_renumber(struct rt_instance_tree *tree)
{
	visit_leaves(tree, renumber);
}

static bool is_off(struct rt_instance_tree *tree, struct rt_instance *leaf)
{
	(void)tree;
	return rt_managed_is_off(leaf->number);
}

bool rt_instance_tree_has_one_off(struct rt_instance_tree *tree)
{
	return visit_leaves(tree, is_off);
}

/* Drops what depends on `module`, or belongs to `tree`. */
static void drop_dependents(rt_module_id module, const struct rt_instance_tree *tree)
{
	pthread_mutex_lock(&lock);
	for (struct dependent **link = &dependents, *dependent; (dependent = *link);) {
		if (dependent->module == module || tree_of(dependent->node) == tree) {
			dependent->node->type = 0;
			*link = dependent->next;
			free(dependent);
		} else {
			link = &dependent->next;
		}
	}
	pthread_mutex_unlock(&lock);
}

/* As deep as a method has type parameters. NOLINTNEXTLINE(misc-no-recursion) */
static void free_children(struct rt_instance *node)
{
	struct rt_instance_table *table = node->children;
	for (size_t i = 0; table && i <= table->mask; i++) {
		struct rt_instance *child = table->slots[i];
		if (child) {
			free_children(child);
			free(child->name);
			free(child);
		}
	}
	for (struct rt_instance_table *next; table; table = next) {
		next = table->outgrown;
		free(table);
	}
}

void rt_instance_tree_clear(struct rt_instance_tree *tree)
{
	if (!tree->root.children)
		return;
	drop_dependents(0, tree);
	free_children(&tree->root);
}

void rt_instances_forget_module(rt_module_id module)
{
	drop_dependents(module, NULL);
}
