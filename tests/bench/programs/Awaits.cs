// usage: Awaits KIND COUNT    prints the least CPU time that COUNT turns took in ten runs
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

// Keeps the continuation for a loop to run, so that no scheduler is measured.
sealed class Turn : ICriticalNotifyCompletion
{
	public Action Next;
	public Turn GetAwaiter() => this;
	public bool IsCompleted => false;
	public void OnCompleted(Action continuation) => Next = continuation;
	public void UnsafeOnCompleted(Action continuation) => Next = continuation;
	public void GetResult() { }
}

static class Traced
{
	public static async Task Slices(Turn turn, int count)
	{
		while (count-- > 0)
			await turn;
	}

	public static async Task Once(Turn turn) => await turn;

	public static async ValueTask Ready() => await default(ValueTask);

	public static async Task Yields(int count)
	{
		while (count-- > 0)
			await Task.Yield();
	}
}

static class Awaits
{
	const int Runs = 10, InFlight = 100;

	static void Run(string kind, int count)
	{
		var turn = new Turn();
		if (kind == "slice") {
			for (Task task = Traced.Slices(turn, count); !task.IsCompleted;)
				turn.Next();
		} else if (kind == "call") {
			while (count-- > 0) {
				_ = Traced.Once(turn);
				turn.Next();
			}
		} else if (kind == "ready") {
			while (count-- > 0)
				Traced.Ready().GetAwaiter().GetResult();
		} else {
			Task.WaitAll(Enumerable.Range(0, InFlight).Select(_ => Traced.Yields(count / InFlight)).ToArray());
		}
	}

	[DllImport("libc")]
	static extern int clock_gettime(int clock, [Out] long[] time);

	static long CpuTime()
	{
		const int ProcessClock = 2;
		var time = new long[2];
		clock_gettime(ProcessClock, time);
		return time[0] * 1_000_000_000 + time[1];
	}

	static void Main(string[] arguments)
	{
		long least = Enumerable.Range(0, Runs).Min(_ => {
			long before = CpuTime();
			Run(arguments[0], int.Parse(arguments[1]));
			return CpuTime() - before;
		});
		Console.WriteLine($"least_ns {least}");
	}
}
