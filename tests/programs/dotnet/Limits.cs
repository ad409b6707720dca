// usage: Limits callers|paths|stack|pauses|compilations COUNT
// Goes up to ringtrace's limits, and past them.
using System;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

static class Limits
{
	static TaskCompletionSource gate = new();

	static void Resumed() { }

	static async Task Await()
	{
		await gate.Task;
		Resumed();
	}

	static Task Descend(int levels) => levels > 1 ? Descend(levels - 1) : Await();

	// Each `turns` gives another path.
	static Task Wind(int turns, int levels) =>
		levels == 0 ? Await() : turns % 2 == 0 ? Even(turns / 2, levels) : Odd(turns / 2, levels);
	static Task Even(int turns, int levels) => Wind(turns, levels - 1);
	static Task Odd(int turns, int levels) => Wind(turns, levels - 1);

	[DllImport("libc")]
	static extern nint pthread_self();
	[DllImport("libc")]
	static extern int pthread_getattr_np(nint thread, long[] attributes);
	[DllImport("libc")]
	static extern int pthread_attr_getstacksize(long[] attributes, out long bytes);

	static void PrintStackMebibytes()
	{
		var attributes = new long[16];
		pthread_getattr_np(pthread_self(), attributes);
		pthread_attr_getstacksize(attributes, out long bytes);
		Console.WriteLine(bytes >> 20);
	}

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
		switch (arguments[0]) {
		case "callers":
			Descend(count);
			gate.SetResult();
			return;
		case "paths":
			// One at a time, as two of thousands may share a hash code.
			for (int turns = 0; turns < count; turns++, gate = new()) {
				Wind(turns, 62);
				gate.SetResult();
			}
			return;
		case "stack":
			new Thread(PrintStackMebibytes, count << 20).Start();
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
