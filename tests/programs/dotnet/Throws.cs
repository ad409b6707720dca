// Exceptions. No method is inlined, so that untraced stack traces have every frame too.
using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Throws
{
	class OutOfStock : Exception;

	[MethodImpl(NoInlining)]
	static void Fail() => throw new InvalidOperationException("first");

	[MethodImpl(NoInlining)]
	static void FailAgain() => throw new FormatException("second");

	[MethodImpl(NoInlining)]
	static void CleanUp() => Console.WriteLine("cleaned up");

	[MethodImpl(NoInlining)]
	static void Catch(Action action)
	{
		try {
			action();
		} catch (Exception failure) {
			Console.WriteLine(failure);
		}
	}

	[MethodImpl(NoInlining)]
	static bool Declines() => false;

	[MethodImpl(NoInlining)]
	static bool Breaks() => throw new ArgumentException("in a filter");

	[MethodImpl(NoInlining)]
	static void Filtered()
	{
		try {
			Fail();
		} catch when (Declines()) {
		} catch when (Breaks()) {
		} finally {
			CleanUp();
		}
	}

	public static void Filters() => Catch(Filtered);

	[MethodImpl(NoInlining)]
	static void Replace()
	{
		try {
			Fail();
		} finally {
			FailAgain();
		}
	}

	public static void InFinally() => Catch(Replace);

	[MethodImpl(NoInlining)]
	static void Survive()
	{
		try {
			Fail();
		} finally {
			Catch(FailAgain);
		}
	}

	public static void CaughtInFinally() => Catch(Survive);

	[MethodImpl(NoInlining)]
	static void Rethrow()
	{
		try {
			throw new OutOfStock();
		} catch (OutOfStock) {
			CleanUp();
			throw;
		}
	}

	public static void Again() => Catch(Rethrow);

	// The first call by reflection passes through the runtime's native code.
	[MethodImpl(NoInlining)]
	static void Reflect() =>
		typeof(Throws).GetMethod(nameof(Fail), BindingFlags.NonPublic | BindingFlags.Static)
			.Invoke(null, null);

	public static void ThroughRuntime() => Catch(Reflect);

	// In optimized code the runtime gives a fault only a nearby line, even untraced.
	[MethodImpl(NoInlining | NoOptimization)]
	static int Pick(int way, int[] numbers)
	{
		if (way == 0)
			return numbers[0];
		if (way == 1)
			return numbers[1] / (way - 1);
		if (way == 2)
			return numbers[way];
		if (way == 3)
			return Pick(0, null) + 1;
		throw new NotSupportedException();
	}

	public static void Lines()
	{
		for (int way = 0; way < 5; way++) {
			try {
				Console.WriteLine(Pick(way, [1, 2]));
			} catch (Exception failure) {
				Console.WriteLine(failure);
			}
		}
	}

	static async Task FailLater(Task gate)
	{
		await gate;
		Fail();
	}

	public static void Awaited()
	{
		var gate = new TaskCompletionSource();
		Task task = FailLater(gate.Task);
		gate.SetResult();
		Console.WriteLine(task.Exception.InnerException);
	}

	[MethodImpl(NoInlining)]
	public static void Unhandled()
	{
		Console.WriteLine("about to fail");
		Fail();
		Console.WriteLine("not reached");
	}
}
