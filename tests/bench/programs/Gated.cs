// As gated.c, in one process. The empty methods are in the classes nested in Many.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

static class Gated
{
	const int CallsInARequest = 9, StackBytes = 256 << 10;
	static readonly ManualResetEventSlim start = new(false, 0), end = new(false, 0);
	static Action[] functions;

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Handle(int next)
	{
		for (int i = 0; i < CallsInARequest; i++) {
			functions[next]();
			next = next + 1 < functions.Length ? next + 1 : 0;
		}
		return next;
	}

	static void Serve(long requests, CountdownEvent served)
	{
		start.Wait();
		for (int next = 0; requests > 0; requests--)
			next = Handle(next);
		served.Signal();
		end.Wait();
	}

	static void SayAndWait(string word)
	{
		Console.WriteLine($"{word} {Environment.ProcessId}");
		Console.ReadLine();
	}

	static void Main(string[] arguments)
	{
		int threads = int.Parse(arguments[0]);
		long requests = long.Parse(arguments[3]);
		functions = typeof(Many).GetNestedTypes()
			.SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
			.Take(int.Parse(arguments[2])).Select(method => method.CreateDelegate<Action>()).ToArray();
		var served = new CountdownEvent(threads);
		for (int i = 0; i < threads; i++)
			new Thread(() => Serve(requests, served), StackBytes).Start();
		SayAndWait("ready");
		start.Set();
		served.Wait();
		SayAndWait("done");
		end.Set();
	}
}
