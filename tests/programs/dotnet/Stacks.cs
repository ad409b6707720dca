// Programs that depend on how much stack a call takes, or on which frames there are.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class Stacks
{
	static int Plain(int depth) =>
		RuntimeHelpers.TryEnsureSufficientExecutionStack() ? Plain(depth + 1) + 1 : 0;

	static int Generic<T>(int depth) =>
		RuntimeHelpers.TryEnsureSufficientExecutionStack() ? Generic<T>(depth + 1) + 1 : 0;

	static void Measure() => Console.WriteLine($"{Plain(0)} {Generic<string>(0)}");

	// Prints how deep it gets on the main thread, on one of the default size, and on a small one.
	public static void Depths()
	{
		Measure();
		foreach (int size in new[] { 0, 512 << 10 }) {
			var thread = new Thread(Measure, size);
			thread.Start();
			thread.Join();
		}
	}

	static long Sum(long count, long sum) => count == 0 ? sum : Sum(count - 1, sum + count);

	sealed class Chain
	{
		public Chain Next;

		public void Walk(int steps)
		{
			if (steps == 0)
				throw new InvalidOperationException();
			Next.Walk(steps - 1);
		}
	}

	public static void ShortTail() => Console.WriteLine(Sum(2, 0));

	// Only optimized code has the stack for this.
	public static void LongTail()
	{
		Console.WriteLine(Sum(500_000, 0));
		var chain = new Chain();
		chain.Next = chain;
		try {
			chain.Walk(500_000);
		} catch (InvalidOperationException) {
			Console.WriteLine(Sum(1, 0));
		}
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int PrintCaller()
	{
		Console.WriteLine(new StackFrame(1).GetMethod().Name);
		return 0;
	}

	static int Small() => PrintCaller() + 1;

	public static void Inlined() => Console.WriteLine(Small());

	public static void LimitOfChild() => Process.Start("sh", ["-c", "ulimit -s"]).WaitForExit();
}
