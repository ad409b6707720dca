// usage: Limits callers|pauses|compilations COUNT
// Goes up to ringtrace's limits, and past them.
using System;
using System.Threading.Tasks;

static class Limits
{
	static readonly TaskCompletionSource gate = new();

	static void Resumed() { }

	static async Task Await()
	{
		await gate.Task;
		Resumed();
	}

	static Task Descend(int levels) => levels > 1 ? Descend(levels - 1) : Await();

	struct Left<T> { }
	struct Right<T> { }

	// Each of the `count` calls is compiled anew.
	static void Spread<T>(int count)
	{
		if (count > 1)
			Spread<Left<T>>(count / 2);
		if (count > 2)
			Spread<Right<T>>((count - 1) / 2);
	}

	static void Main(string[] arguments)
	{
		int count = int.Parse(arguments[1]);
		if (arguments[0] == "callers") {
			Descend(count);
			gate.SetResult();
			return;
		}
		Console.WriteLine("ready");
		Console.ReadLine();
		if (arguments[0] == "compilations")
			Spread<int>(count);
		for (int i = 0; arguments[0] == "pauses" && i < count; i++)
			GC.Collect(0);
		Console.WriteLine("done");
		Console.ReadLine();
	}
}
