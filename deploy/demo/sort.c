/* An insertion sort for Shop.cs, whose items only the caller can compare. */

struct item {
	int price, count;
};

typedef int compare_fn(const struct item *left, const struct item *right);

static void swap(struct item *left, struct item *right)
{
	struct item kept = *left;
	*left = *right;
	*right = kept;
}

static void insert_last(struct item *items, int last, compare_fn *compare)
{
	for (int i = last; i > 0 && compare(&items[i - 1], &items[i]) > 0; i--)
		swap(&items[i - 1], &items[i]);
}

void sort_items(struct item *items, int count, compare_fn *compare)
{
	for (int last = 1; last < count; last++)
		insert_last(items, last, compare);
}
