/* Methods of every kind are traced, under the names that the programmer wrote. */
#include <stdlib.h>

#include "e2e/dotnet/programs.h"
#include "support/files.h"

Test(signatures, ref_returns_ref_structs_and_wide_results)
{
	rt_expect_managed_tree("Shop.Scenes.References\n"
			       "  Shop.Util.Larger\n"
			       "  Shop.Util.Open\n"
			       "  Shop.Window.First\n"
			       "  Shop.Util.Same\n"
			       "  Shop.Util.Wide\n");
}

Test(signatures, pointers_and_function_pointers)
{
	rt_expect_managed_tree("Shop.Scenes.Pointers\n"
			       "  Shop.Util.Choose\n"
			       "  Shop.Util.Next\n"
			       "  Shop.Util.Twice\n");
}

Test(signatures, custom_modifiers)
{
	rt_expect_managed_tree("Shop.Scenes.Modifiers\n"
			       "  Shop.Shelf.Shelf\n"
			       "  Shop.Shelf.set_Width\n"
			       "  Shop.Shelf.Peek\n");
}

Test(signatures, instantiations_are_kept_apart_even_when_they_share_code)
{
	rt_expect_managed_tree("Shop.Scenes.Generics\n"
			       "  Shop.Box<int>.Box\n"
			       "  Shop.Box<int>.Get\n"
			       "  Shop.Box<string>.Box\n"
			       "  Shop.Box<string>.Get\n"
			       "  Shop.Box<Shop.Cart>.Box\n"
			       "  Shop.Box<Shop.Cart>.Swap<double>\n"
			       "  Shop.Box<string>.IsEmpty\n"
			       "  Shop.Box<Shop.Box<Shop.Cart>>.IsEmpty\n"
			       "  Shop.Box<int[]>.IsEmpty\n"
			       "  Shop.Pair<string>.GetLeft\n"
			       "  Shop.Pair<Shop.Cart>.GetLeft\n"
			       "  Shop.Util.Map<int, string>\n"
			       "  Shop.Util.Map<string, string>\n"
			       "  Shop.Util.Map<Shop.Cart, string>\n");
}

Test(signatures, a_method_of_a_generic_class_may_be_called_on_null)
{
	rt_expect_managed_tree("Shop.Receivers.Null\n"
			       "  Shop.Crate<?>.Sides\n");
}

Test(signatures, an_inherited_method_has_the_type_arguments_of_its_own_class)
{
	rt_expect_managed_tree("Shop.Receivers.Derived\n"
			       "  Shop.ListCrate<Shop.Cart>.ListCrate\n"
			       "    Shop.Crate<System.Collections.Generic.List<Shop.Cart>>.Crate\n"
			       "  Shop.Crate<System.Collections.Generic.List<Shop.Cart>>.Sides\n");
}

Test(signatures, a_probe_does_not_keep_an_object_alive)
{
	setenv("DOTNET_TieredCompilation", "0", 1);
	RT_EACH_DOTNET (version) {
		const char *const *command = rt_scenario(version, RT_ARGV("Shop.Receivers.Unused"));
		RT_EXPECT_TEXT(
			rt_record_unharmed(RT_ARGV("--only", "Shop.Crate.*"), command).result.out,
			"False\n");
	}
}

Test(signatures, properties_nested_types_and_names_beyond_ascii)
{
	rt_expect_managed_tree("Shop.Scenes.Members\n"
			       "  Shop.Cart.Cart\n"
			       "  Shop.Cart.Add\n"
			       "  Shop.Cart.Add\n"
			       "  Shop.Cart.Add\n"
			       "  Shop.Cart.get_Total\n"
			       "  Shop.Cart.Line.Line\n"
			       "  Shop.Cart.Line.Total\n"
			       "  Shop.Util.Größe计算\n");
}

Test(signatures, static_abstract_and_default_interface_methods)
{
	rt_expect_managed_tree("Shop.Scenes.Interfaces\n"
			       "  Shop.Scenes.PriceOf<Shop.Book>\n"
			       "    Shop.Book.Price\n"
			       "  Shop.Book.Book\n"
			       "  Shop.IPriced.Tax\n");
}

/* Whether the static one runs within the first call or just before it is the JIT's choice. */
Test(signatures, constructors_and_static_constructors)
{
	RT_EACH_DOTNET (version) {
		const char *const *command =
			rt_scenario(version, RT_ARGV("Shop.Scenes.Constructors"));
		rt_expect_command_paths(RT_ARGV("--only", "Shop.Stock.Stock"), command,
					"Shop.Stock.Stock 2\n");
		rt_expect_command_paths(
			RT_ARGV("--only", "Shop.Stock.Stock [static]", "--only", "Shop.Util.Twice"),
			command,
			"Shop.Stock.Stock [static] 1\n"
			"Shop.Stock.Stock [static];Shop.Util.Twice 1\n");
	}
}

static void expect_row(json_object *report, const char *signature, long calls, const char *code)
{
	const char *file = rt_source_path("dotnet/Shop.cs");
	const char *source = rt_test_read_file(file, NULL), *place = strstr(source, code);
	cr_assert(place, "no \"%s\" in %s", code, file);
	long line = 1;
	for (; source < place; source++)
		line += *source == '\n';

	json_object *row = rt_test_json_find(report, "functions", "signature", signature);
	RT_EXPECT_TEXT(rt_test_format("%s %s:%ld, %ld calls", rt_test_json_string(row, "runtime"),
				      rt_test_json_string(row, "file"),
				      rt_test_json_int(row, "line"),
				      rt_test_json_int(row, "calls")),
		       rt_test_format("clr %s:%ld, %ld calls", file, line, calls));
}

static json_object *report_of(int version, const char *method)
{
	return rt_ask("report", rt_record(NULL, rt_scenario(version, RT_ARGV(method))).trace, NULL);
}

Test(signatures, overloads_are_rows_with_their_own_signature_file_and_line)
{
	RT_EACH_DOTNET (version) {
		json_object *report = report_of(version, "Shop.Scenes.Members");
		expect_row(report, "Shop.Cart.Add(Shop.Item, int)", 1, "Add(Item item");
		expect_row(report, "Shop.Cart.Add(string)", 2, "Add(string name");
		expect_row(report, "Shop.Cart.Line.Total()", 1, "int Total()");
	}
}

Test(compiler_made, an_async_method_is_called_once_and_runs_in_slices)
{
	RT_EACH_DOTNET (version)
		rt_expect_command_paths(RT_ARGV("--only", "Shop.*"),
					rt_scenario(version, RT_ARGV("Shop.Scenes.Async")),
					"Shop.Scenes.Async 1\n"
					"Shop.Scenes.Async;Shop.Cart.Cart 1\n"
					"Shop.Scenes.Async;Shop.Cart.Load 1\n"
					"Shop.Scenes.Async;Shop.Cart.Load;Shop.Util.Twice 1\n");
}

Test(compiler_made, an_async_method_has_the_line_that_the_programmer_wrote)
{
	RT_EACH_DOTNET (version)
		expect_row(report_of(version, "Shop.Scenes.Async"),
			   "Shop.Cart.Load(System.Threading.Tasks.Task)", 1, "Load(Task gate)");
}

Test(compiler_made, an_iterator_is_called_once_and_runs_in_steps)
{
	rt_expect_managed_tree("Shop.Scenes.Iterator\n"
			       "  Shop.Cart.Cart\n"
			       "  Shop.Cart.Items\n"
			       "    Shop.Cart.Items [iterator constructor]\n"
			       "  Shop.Cart.Items [iterator GetEnumerator]\n"
			       "  Shop.Cart.Items [iterator]\n"
			       "  Shop.Cart.Items [iterator get_Current]\n"
			       "  Shop.Cart.Items [iterator]\n"
			       "    Shop.Util.Twice\n"
			       "  Shop.Cart.Items [iterator get_Current]\n"
			       "  Shop.Cart.Items [iterator]\n"
			       "  Shop.Cart.Items [iterator Dispose]\n");
}

Test(compiler_made, lambdas_and_local_functions_are_named_after_their_method)
{
	rt_expect_managed_tree("Shop.Scenes.Lambdas\n"
			       "  Shop.Cart.Cart\n"
			       "  Shop.Cart.Sum\n"
			       "    Shop.Cart.Sum [closure constructor]\n"
			       "    Shop.Cart.Sum [lambda]\n"
			       "    Shop.Cart.Sum [lambda 2]\n"
			       "      Shop.Util.Twice\n"
			       "    Shop.Cart.Sum [local Helper]\n"
			       "      Shop.Cart.Sum [lambda]\n");
}

Test(compiler_made, type_arguments_stand_where_they_were_written)
{
	rt_expect_managed_tree("Shop.Naming.Generics\n"
			       "  Shop.Holders<byte>.Pointers\n"
			       "    Shop.Holders<byte>.Id<?*[]>\n"
			       "    Shop.Holders<byte>.Id<delegate*<?>[]>\n"
			       "  Shop.Holders<byte>.Outer<double>\n"
			       "    Shop.Holders<byte>.Outer<double> [local Inner<int>]\n");
}

Test(compiler_made, each_overload_numbers_its_own_lambdas_and_shows_in_their_signatures)
{
	RT_EACH_DOTNET (version) {
		json_object *report = report_of(version, "Shop.Naming.Overloads");
		expect_row(report, "Shop.Holders<byte>.Pay(int) [lambda]()", 1, "Pay(int cents");
		expect_row(report, "Shop.Holders<byte>.Pay(string) [lambda]()", 1,
			   "Pay(string card");
		expect_row(report, "Shop.Holders<byte>.Pay<double>(double) [lambda]()", 1,
			   "Pay<U>(U token");
	}
}

Test(compiler_made, a_global_method_belongs_to_its_module)
{
	const char *assembly =
		rt_dotnet_compile(RT_OLDEST_DOTNET, "Initializer", RT_ARGV("Initializer.cs"), NULL);
	rt_expect_command_paths(NULL, RT_ARGV(rt_dotnet_host(RT_OLDEST_DOTNET), assembly),
				"Initializer.Main 1\n"
				"Module.Module [static] [generated] 1\n"
				"Module.Module [static] [generated];Initializer.Prepare 1\n");
}
