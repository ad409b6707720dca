#include "trace/value_tables.h"

#include "base/cleanup.h"
#include "support/random.h"
#include "support/text.h"

static void must(const struct rt_error *err)
{
	cr_assert_null(err);
}

static uint32_t fill(struct rt_value_tables *tables, struct rt_test_random *random)
{
	const uint32_t count = 1 + rt_test_random_below(random, 4);
	for (uint32_t key = 1; key <= count; key++) {
		const uint32_t texts = rt_test_random_below(random, 3);
		must(rt_value_tables_add(
			tables, key,
			(struct rt_value_shape){
				key, 7, 1 + texts + rt_test_random_below(random, 20), texts}));
	}
	const uint32_t events = count + rt_test_random_below(random, 200);
	for (uint32_t event = 1; event <= events; event++) {
		struct rt_value_table *table = rt_value_tables_find(tables, 1 + (event % count));
		must(RT_VECTOR_PUSH(&table->words, event));
		/* From a constant to noise, so that each number of planes is met. */
		for (uint32_t word = 1; word < table->shape.width - table->shape.texts; word++)
			must(RT_VECTOR_PUSH(&table->words, (uint32_t)(rt_test_random_next(random) >>
								      32 >> (word % 5 * 8))));
		for (uint32_t text = 0; text < table->shape.texts; text++) {
			uint32_t bytes = rt_test_random_below(random, 9);
			must(RT_VECTOR_PUSH(&table->words, rt_text_head(RT_TEXT_CUT, bytes)));
			while (bytes--)
				must(RT_VECTOR_PUSH(&table->text, (uint8_t)event));
		}
	}
	return events;
}

/* A line for each row, in no order, with its event counted from `before`. */
static const char *list(const struct rt_value_tables *tables, uint32_t before)
{
	const char *lines = "";
	RT_VECTOR_EACH (table, &tables->all) {
		size_t text = 0;
		for (size_t at = 0; at < table->words.count; at += table->shape.width) {
			const uint32_t *row = table->words.items + at;
			uint64_t sum = table->shape.known;
			for (uint32_t word = 1; word < table->shape.width; word++)
				sum = rt_map_mix(sum, row[word]);
			for (size_t left = rt_row_text_bytes(&table->shape, row); left; left--)
				sum = rt_map_mix(sum, table->text.items[text++]);
			lines = rt_test_format("%s%u %u %lx\n", lines, before + *row,
					       table->shape.function, sum);
		}
	}
	return lines;
}

Test(value_tables, rows_outlast_packing_and_a_cut_at_any_event)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct rt_test_random random = {seed};
		RT_CLEANUP(rt_value_tables_free)
		struct rt_value_tables written = {0}, read = {0}, first = {0}, second = {0};
		const uint32_t events = fill(&written, &random),
			       cut = rt_test_random_below(&random, events + 1);
		const char *expected = list(&written, 0);
		RT_CLEANUP(rt_vector_free) rt_byte_column column = {0};
		must(rt_value_tables_pack(&written, &column));
		RT_EXPECT_TEXT(list(&written, 0), "");
		must(rt_value_tables_unpack(column.items, column.count, &read));
		RT_EXPECT_TEXT(list(&read, 0), expected);

		must(rt_value_tables_select(&read, 0, cut, &first));
		must(rt_value_tables_select(&read, cut, UINT32_MAX, &second));
		RT_EXPECT_TEXT(rt_test_sort_lines(
				       rt_test_format("%s%s", list(&first, 0), list(&second, cut))),
			       rt_test_sort_lines(expected));
	}
}

Test(value_tables, a_damaged_column_is_refused_or_stays_within_its_bounds)
{
	struct rt_test_random random = {1};
	RT_CLEANUP(rt_value_tables_free) struct rt_value_tables written = {0};
	RT_CLEANUP(rt_vector_free) rt_byte_column column = {0};
	fill(&written, &random);
	must(rt_value_tables_pack(&written, &column));
	size_t refused = 0;
	for (size_t at = 0; at < column.count; at++) {
		const uint8_t change = 1 << (at % 8);
		column.items[at] ^= change;
		RT_CLEANUP(rt_value_tables_free) struct rt_value_tables read = {0}, copy = {0};
		struct rt_error *err = rt_value_tables_unpack(column.items, column.count, &read);
		if (!err)
			must(rt_value_tables_select(&read, 0, UINT32_MAX, &copy));
		refused += err != NULL;
		rt_error_free(err);
		column.items[at] ^= change;
	}
	cr_expect_gt(refused, 0);
}
