// usage: Calls empty COUNT | events COUNT | pauses
// Only the class Traced is meant to be traced.
using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

[EventSource(Name = "Bench")]
sealed class Events : EventSource
{
	public static readonly Events Log = new();

	// The benchmark counts the events in a file by this payload: "EachCall" in ASCII.
	public const long Mark = 0x6c6c614368636145;

	[Event(1)]
	public void CallStart(long mark) => WriteEvent(1, mark);

	[Event(2)]
	public void CallStop(long mark) => WriteEvent(2, mark);
}

static class Traced
{
	public static long Steps;

	[MethodImpl(MethodImplOptions.NoInlining)]
	public static void Empty() { }

	// For the loop beside the GC. Even untraced, .NET 8 may never stop one that only calls Empty.
	public static void Step() => Steps++;
}

static class Calls
{
	static volatile bool spinning = true;

	static void Repeat(int count)
	{
		for (int i = 0; i < count; i++)
			Traced.Empty();
	}

	static void RepeatWithEvents(int count)
	{
		for (int i = 0; i < count; i++) {
			Events.Log.CallStart(Events.Mark);
			Traced.Empty();
			Events.Log.CallStop(Events.Mark);
		}
	}

	static long Nanoseconds(Action work)
	{
		long start = Stopwatch.GetTimestamp();
		work();
		return (long)Stopwatch.GetElapsedTime(start).TotalNanoseconds;
	}

	// One call first, so that compiling and setting up are not timed.
	static void Time(Action<int> repeat, int count)
	{
		repeat(1);
		Console.WriteLine($"elapsed_ns {Nanoseconds(() => repeat(count - 1))}");
	}

	static void Spin()
	{
		while (spinning)
			Traced.Step();
	}

	// Spins from the first line of input, and collects garbage from the second.
	static void Pauses()
	{
		Console.WriteLine("ready");
		Console.ReadLine();
		var spinner = new Thread(Spin);
		spinner.Start();
		Console.ReadLine();
		long longest = 0;
		for (int i = 0; i < 50; i++) {
			longest = Math.Max(longest, Nanoseconds(GC.Collect));
			Thread.Sleep(1);
		}
		spinning = false;
		Console.WriteLine($"longest_ns {longest}");
		spinner.Join();
		Console.WriteLine($"calls {Traced.Steps}");
	}

	static void Main(string[] arguments)
	{
		if (arguments[0] == "pauses")
			Pauses();
		else
			Time(arguments[0] == "events" ? RepeatWithEvents : Repeat, int.Parse(arguments[1]));
	}
}
