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

	public static void LimitOfChild() => Process.Start("sh", ["-c", "ulimit -s"]).WaitForExit();
}
