// As three_integers.c, with counters.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Traced
{
	[MethodImpl(MethodImplOptions.NoInlining)]
	public static long Chosen(long a, long b, long c) => a;

	[MethodImpl(MethodImplOptions.NoInlining)]
	public static long Other(long a, long b, long c) => b;
}

static unsafe class ThreeIntegers
{
	const int Monotonic = 1, ThreadCpuTime = 3;

	[DllImport("libc")]
	static extern int clock_gettime(int clock, long* time);

	static long Now(int clock)
	{
		long* time = stackalloc long[2];
		clock_gettime(clock, time);
		return time[0] * 1_000_000_000 + time[1];
	}

	static void Repeat(string name, delegate*<long, long, long, long> method, long count)
	{
		method(0, 0, 0);
		long wall = Now(Monotonic), cpu = Now(ThreadCpuTime);
		for (long i = 1; i < count; i++)
			method(i, 3 * i, 7);
		(wall, cpu) = (Now(Monotonic) - wall, Now(ThreadCpuTime) - cpu);
		Console.WriteLine($"{name}_wall_ns {wall}\n{name}_cpu_ns {cpu}");
	}

	static void Main(string[] words)
	{
		Repeat("other", &Traced.Other, long.Parse(words[1]));
		Repeat("chosen", &Traced.Chosen, long.Parse(words[1]));
	}
}
