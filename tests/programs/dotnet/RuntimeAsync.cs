// Built so that the runtime suspends its async methods, which then have no state machines.
using System;
using System.Threading.Tasks;

static class RuntimeAsync
{
	static int Twice(int number) => 2 * number;

	static async Task<int> Later(int number)
	{
		await Task.CompletedTask;
		return Twice(number);
	}

	static async Task Show() => Console.WriteLine(await Later(4));

	static void Main() => Show().Wait();
}
