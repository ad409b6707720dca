#include "analyze/tree.h"

#include "analyze/sieve.h"
#include "analyze/summary/summary_answers.h"
#include "base/order.h"

enum {
	/* A worker hands over its paths beyond this, so that the whole tree exists only once. */
	MAX_WORKER_PATHS = 1 << 16
};

struct growing_tree {
	pthread_mutex_t lock;
	struct rt_call_paths *paths;
	const struct rt_trace *names;
	bool by_thread;
};

static struct rt_error *merge_part(void *answer, void *own)
{
	struct growing_tree *tree = answer;
	struct rt_call_paths *part = own;
	RT_LOCK(&tree->lock);
	return part->slots ? rt_call_paths_move(tree->paths, part, tree->names) : NULL;
}

struct thread_paths {
	struct rt_call_paths *paths;
	uint32_t root;
};

RT_INLINE struct rt_error *enter_under_thread(void *context, struct rt_frame *frame,
					      const struct rt_instant *now, enum rt_arrival arrival)
{
	const struct thread_paths *thread = context;
	frame[-1].tag = frame[-1].tag ?: thread->root;
	return rt_call_paths_enter(thread->paths, frame, now, arrival);
}

RT_INLINE struct rt_error *leave_under_thread(void *context, const struct rt_frame *frame,
					      const struct rt_instant *now, enum rt_end end)
{
	return rt_call_paths_leave(((struct thread_paths *)context)->paths, frame, now, end);
}

static struct rt_error *walk_under_thread(struct rt_call_paths *paths, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {enter_under_thread, leave_under_thread};
	struct thread_paths thread = {paths,
				      rt_call_paths_extend(paths, 0, walker->piece->block->thread)};
	return thread.root ? rt_sift(walker, &visitor, &thread) : rt_error_no_memory();
}

static struct rt_error *walk_block(void *answer, void *own, struct rt_walker *walker)
{
	static const struct rt_visitor visitor = {rt_call_paths_enter, rt_call_paths_leave};
	struct rt_call_paths *part = own;
	if (!part->slots)
		RT_TRY(rt_call_paths_reset(part));
	if (((struct growing_tree *)answer)->by_thread)
		RT_TRY(walk_under_thread(part, walker));
	else
		RT_TRY(rt_visit(walker, &visitor, part));
	return part->all.count > MAX_WORKER_PATHS ? merge_part(answer, part) : NULL;
}

static struct rt_error *reset_tree(void *answer)
{
	return rt_call_paths_reset(((struct growing_tree *)answer)->paths);
}

static void free_part(void *own)
{
	rt_call_paths_free(own);
}

/*
 * Sums come first and clamps last: a child that the correction took below zero is shown as zero,
 * and its parent's self time bears the difference for as long as it can.
 */
struct rt_error *rt_tree_sum(struct rt_tree *tree)
{
	struct rt_call_path *nodes = tree->paths.all.items;
	size_t count = tree->paths.all.count;
	RT_TRY(RT_VECTOR_RESERVE(&tree->totals, count));
	tree->totals.count = count;
	rt_time *totals = memset(tree->totals.items, 0, count * sizeof(rt_time));

	/* Until a node's turn, its total holds its children's, and its self what they left over. */
	nodes[0].self = (rt_time){0};
	for (size_t i = count - 1; i > 0; i--) {
		rt_time self = rt_settle(nodes[i].self);
		nodes[nodes[i].parent].self += nodes[i].self - self;
		nodes[i].self = self;
		totals[i] += self;
		totals[nodes[i].parent] += totals[i];
	}
	return NULL;
}

struct rt_error *rt_tree_build(struct rt_selection *selection, enum rt_tree_identity identity,
			       struct rt_tree *tree)
{
	static const struct rt_pass pass = {sizeof(struct rt_call_paths), reset_tree, walk_block,
					    merge_part, .free_part = free_part};
	struct growing_tree growing = {PTHREAD_MUTEX_INITIALIZER, &tree->paths,
				       identity == RT_TREE_BY_NAME ? selection->trace : NULL,
				       identity == RT_TREE_BY_THREAD};
	if (selection->trace->is_summary && !growing.by_thread) {
		RT_TRY(reset_tree(&growing));
		RT_TRY(rt_summary_add_paths(selection, growing.names, &tree->paths));
	} else {
		RT_TRY(rt_sifted_pass_run(selection, &pass, &growing));
	}
	free(RT_TAKE(tree->paths.slots));
	RT_TRY(rt_tree_sum(tree));
	return rt_tree_link(tree, identity == RT_TREE_BY_THREAD ? NULL : selection->trace);
}

struct ranking {
	const struct rt_tree *tree;
	const struct rt_trace *trace;
};

static const char *name_of(const struct ranking *ranking, const struct rt_call_path *node)
{
	if (!ranking->trace)
		return "";
	return ranking->trace->functions.items[rt_callee_function(node->callee)].name;
}

static int compare_siblings(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const rt_time *totals = ranking->tree->totals.items;
	uint32_t i = *(const uint32_t *)left;
	uint32_t j = *(const uint32_t *)right;
	const struct rt_call_path *a = &ranking->tree->paths.all.items[i];
	const struct rt_call_path *b = &ranking->tree->paths.all.items[j];
	return RT_COMPARE(totals[j][RT_NS], totals[i][RT_NS])
		       ?: RT_COMPARE(b->calls, a->calls)
		       ?: strcmp(name_of(ranking, a), name_of(ranking, b))
		       ?: RT_COMPARE(a->callee, b->callee);
}

static void prepend_child(struct rt_tree *tree, uint32_t parent, uint32_t child)
{
	tree->next_sibling[child] = tree->first_child[parent];
	tree->first_child[parent] = child;
}

struct rt_error *rt_tree_link(struct rt_tree *tree, const struct rt_trace *trace)
{
	size_t count = tree->paths.all.count;
	free(RT_TAKE(tree->paths.slots));
	tree->first_child = calloc(count, sizeof(*tree->first_child));
	tree->next_sibling = calloc(count, sizeof(*tree->next_sibling));
	if (!tree->first_child || !tree->next_sibling)
		return rt_error_no_memory();
	for (uint32_t i = 1; i < count; i++)
		prepend_child(tree, tree->paths.all.items[i].parent, i);

	struct ranking ranking = {tree, trace};
	RT_CLEANUP(rt_vector_free) RT_VECTOR(uint32_t) children = {0};
	for (uint32_t parent = 0; parent < count; parent++) {
		for (uint32_t i = tree->first_child[parent]; i; i = tree->next_sibling[i])
			RT_TRY(RT_VECTOR_PUSH(&children, i));
		RT_VECTOR_SORT(&children, compare_siblings, &ranking);
		tree->first_child[parent] = 0;
		while (children.count)
			prepend_child(tree, parent, children.items[--children.count]);
	}
	return NULL;
}

void rt_tree_free(struct rt_tree *tree)
{
	rt_call_paths_free(&tree->paths);
	rt_vector_free(&tree->totals);
	free(RT_TAKE(tree->first_child));
	free(RT_TAKE(tree->next_sibling));
}

bool rt_tree_step(const struct rt_tree *tree, struct rt_tree_tour *tour)
{
	uint32_t node = tour->node;
	if (!tour->leaving && tree->first_child[node])
		*tour = (struct rt_tree_tour){tree->first_child[node], tour->depth + 1, false};
	else if (!tour->leaving)
		tour->leaving = true;
	else if (tree->next_sibling[node])
		*tour = (struct rt_tree_tour){tree->next_sibling[node], tour->depth, false};
	else
		*tour = (struct rt_tree_tour){tree->paths.all.items[node].parent, tour->depth - 1,
					      true};
	return tour->node != 0;
}
