// Methods that the runtime compiles more than once, inlines, or runs while it collects garbage.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Threading;

// Hears from the runtime at which tiers it has compiled the methods of Jit.
class TierListener : EventListener
{
	public enum Tier { Optimized = 4, OnStackReplacement = 5, Profiling = 6 }

	const EventKeywords JitEvents = (EventKeywords)0x10;
	readonly ConcurrentDictionary<(string, Tier), bool> seen = new();

	public bool Saw(string method, Tier tier) => seen.ContainsKey((method, tier));

	protected override void OnEventSourceCreated(EventSource source)
	{
		if (source.Name == "Microsoft-Windows-DotNETRuntime")
			EnableEvents(source, EventLevel.Verbose, JitEvents);
	}

	protected override void OnEventWritten(EventWrittenEventArgs data)
	{
		object Field(string name) => data.Payload[data.PayloadNames.IndexOf(name)];
		if (data.EventName.StartsWith("MethodLoadVerbose") && Field("MethodNamespace") is "Jit")
			seen[((string)Field("MethodName"), (Tier)((uint)Field("MethodFlags") >> 7 & 7))] = true;
	}
}

static class Jit
{
	static long leaves;

	static void Leaf() => leaves++;

	static void Hot(int count)
	{
		for (int i = 0; i < count; i++)
			Leaf();
	}

	static void Long()
	{
		for (int i = 0; i < 200_000; i++)
			Leaf();
	}

	public static void Costly()
	{
		for (int i = 0; i < 50; i++)
			Long();
	}

	// Prints its own counts.
	public static void Tiers()
	{
		using var listener = new TierListener();
		Long();
		int hot = 0;
		for (; !listener.Saw(nameof(Long), TierListener.Tier.OnStackReplacement) ||
		       !listener.Saw(nameof(Hot), TierListener.Tier.Profiling) ||
		       !listener.Saw(nameof(Hot), TierListener.Tier.Optimized); hot++) {
			if (hot == 20_000)
				throw new TimeoutException("the methods did not reach every tier");
			Hot(10);
			Thread.Sleep(1);
		}
		Hot(10);
		Console.WriteLine($"Jit.Long 1\nJit.Hot {hot + 1}\nJit.Leaf {leaves}");
	}

	public static void Inlined()
	{
		for (int i = 0; i < 1000; i++)
			Hot(3);
		Console.WriteLine(leaves);
	}

	const int Threads = 8;
	static Barrier barrier;

	static T Same<T>(T value) => value;

	static void Racer()
	{
		barrier.SignalAndWait();
		Same(1);
		barrier.SignalAndWait();
		Same(1L);
		Same("one");
		barrier.SignalAndWait();
		Same<object>(null);
		Same(1.0);
	}

	static void OnThreads(ThreadStart work)
	{
		var threads = new List<Thread>();
		for (int i = 0; i < Threads; i++) {
			threads.Add(new Thread(work));
			threads[i].Start();
		}
		foreach (Thread thread in threads)
			thread.Join();
	}

	public static void Race()
	{
		barrier = new Barrier(Threads);
		OnThreads(Racer);
	}

	static byte[] Allocate(int size) => new byte[size];

	static void Litter()
	{
		for (int i = 1; i <= 10_000; i++) {
			byte[] bytes = Allocate(100);
			bytes[0] = 7;
			if (i % 5000 == 0)
				GC.Collect();
			if (Same(bytes)[0] != 7)
				throw new InvalidOperationException("an object was lost");
		}
	}

	public static void Garbage()
	{
		Console.WriteLine(System.Runtime.GCSettings.IsServerGC);
		OnThreads(Litter);
	}

	static void Spin()
	{
		for (int i = 0; i < 1_000_000; i++)
			Leaf();
	}

	// After a line of input, collects garbage while another thread is stuck in its calls to Leaf.
	public static void FullRing()
	{
		Leaf();
		Console.WriteLine("waiting");
		Console.ReadLine();
		var spinner = new Thread(Spin);
		spinner.Start();
		for (long last = 1; last == 1 || last != Volatile.Read(ref leaves); Thread.Sleep(10))
			last = Volatile.Read(ref leaves);
		for (int i = 0; i < 5; i++)
			GC.Collect();
		Console.WriteLine(spinner.IsAlive ? "collected" : "the spinner did not wait");
		spinner.Join();
	}
}
