// A program to attach to. Each line of its input names a method of Orders, whose result it prints.
using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

struct Box<T>
{
	public T Item;
	public T Get() => Item;
}

static class Work
{
	static readonly SemaphoreSlim arrived = new(0), released = new(0);

	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	public static int Tiny(int number) => number * 3;

	[MethodImpl(MethodImplOptions.NoInlining)]
	public static int Sum(int count)
	{
		int sum = 0;
		for (int i = 0; i < count; i++)
			sum += Tiny(i) + new Box<int> { Item = i }.Get();
		return sum + new Box<string> { Item = "text" }.Get().Length;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	public static void Fail() => throw new FormatException();

	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	public static int Divide(int number, int divisor) => number / divisor;

	[MethodImpl(MethodImplOptions.NoInlining)]
	public static int Share(int divisor) => Divide(12, divisor) + 1;

	// Without a profile, the JIT finds it too large to inline.
	public static int Spread(int number, int divisor) =>
		(Quotient<long>(number, divisor) + spreads++) ^ (spreads++ * spreads++) ^ (spreads++ - spreads++);

	static int Quotient<T>(int number, int divisor) => number / divisor;

	static int spreads;

	[MethodImpl(MethodImplOptions.NoInlining)]
	public static void Hold<T>()
	{
		arrived.Release();
		released.Wait();
		Sum(1);
		Fail();
	}

	public static void AwaitArrival() => arrived.Wait();

	public static void Release() => released.Release();
}

static unsafe class Orders
{
	static Thread holder;

	[DllImport("bridge")]
	static extern int visit(delegate* unmanaged<int, int> visitor, int count);

	[DllImport("bridge")]
	static extern int twice(int number);

	[UnmanagedCallersOnly]
	static int Visitor(int number) => twice(number);

	public static object Ready() => "ready";

	public static object Pid() => Environment.ProcessId;

	public static object Sum() => Work.Sum(1000);

	public static object Native() => visit(&Visitor, 2);

	public static object Throw()
	{
		try {
			Work.Fail();
		} catch (FormatException exception) {
			return new StackTrace(exception, true).GetFrame(0).GetFileLineNumber();
		}
		return 0;
	}

	// The frame that a division fails in shows whether it was inlined.
	public static object Divider()
	{
		try {
			return Work.Share(0);
		} catch (DivideByZeroException exception) {
			return new StackTrace(exception).GetFrames().Select(frame => frame.GetMethod())
				.First(method => method.DeclaringType == typeof(Work)).Name;
		}
	}

	// Returns once Share is optimized, and has Divide inlined.
	public static object Spin()
	{
		while ((string)Divider() != "Share") {
			for (int i = 0; i < 1000000; i++)
				Work.Share(1);
		}
		return "inlined";
	}

	static Thread staller;
	static volatile bool isStalling;

	static long CompiledElsewhere() => JitInfo.GetCompiledMethodCount() - JitInfo.GetCompiledMethodCount(true);

	[MethodImpl(MethodImplOptions.NoInlining)]
	static void Idle<T>() => Thread.Sleep(1);

	// By then the runtime counts the calls of each method that has run. Each T is a new one to prove hot.
	static void AwaitOptimizing<T>()
	{
		for (long before = CompiledElsewhere(); CompiledElsewhere() == before;)
			Idle<T>();
	}

	// Each instantiation is a first call, which makes the runtime put off all optimizing.
	static void Stall<T>(int depth)
	{
		Thread.Sleep(10);
		if (isStalling && depth > 0) {
			Stall<Box<T>>(depth - 1);
			Stall<(T, int)>(depth - 1);
		}
	}

	// Leaves Share proved hot, and waiting to be optimized until Cool.
	public static object Ripen()
	{
		isStalling = true;
		staller = new Thread(() => Stall<int>(20));
		Work.Share(1);
		AwaitOptimizing<int>();
		Stall<long>(0);
		staller.Start();
		for (int i = 0; i < 100; i++)
			Work.Share(1);
		return "ripe";
	}

	public static object Cool()
	{
		Work.Share(1);
		isStalling = false;
		staller.Join();
		AwaitOptimizing<long>();
		while ((string)Divider() != "Share")
			Thread.Sleep(1);
		return "inlined";
	}

	public static object Flags() => typeof(Work).GetMethod("Spread").MethodImplementationFlags;

	static int zero = 0;

	// Each instantiation is a caller that is compiled afresh. The first that inlines Spread is the last.
	static string Spread<T>(int triesLeft)
	{
		try {
			for (int i = 0; i < 1000000; i++)
				Work.Spread(i, 1);
			Work.Spread(1, zero);
		} catch (DivideByZeroException exception) {
			if (new StackTrace(exception).GetFrames().All(frame => frame.GetMethod().DeclaringType != typeof(Work)))
				return "inlined";
		}
		Thread.Sleep(200);
		return triesLeft > 0 ? Spread<Box<T>>(triesLeft - 1) : "never inlined";
	}

	public static object Heat() => Spread<int>(50);

	static int commands;
	static string nothing = null;

	static void Hear(object source, EventCommandEventArgs command)
	{
		try {
			commands += nothing.Length;
		} catch (NullReferenceException) {
			commands++;
		}
	}

	public static object Listen()
	{
		EventSource.GetSources().First(source => source.Name.EndsWith("DotNETRuntime"))
			.EventCommandExecuted += Hear;
		return commands;
	}

	public static object Heard() => commands;

	static int Descend(int depth) => depth > 0 ? Descend(depth - 1) ^ depth : Work.Share(1);

	public static object Hold()
	{
		holder = new Thread(() => {
			try {
				Work.Hold<string>();
			} catch (FormatException) {
			}
			Descend(50);
		});
		holder.Start();
		Work.AwaitArrival();
		return "held";
	}

	public static object Release()
	{
		Work.Release();
		holder.Join();
		return "released";
	}

	public static object Parse() => new Uri("http://localhost:81/a/../b?c#d").PathAndQuery;

	static object Greet(AssemblyLoadContext context) =>
		context.LoadFromAssemblyPath(Path.Combine(AppContext.BaseDirectory, "Hello.dll"))
			.GetType("Hello")
			.GetMethod("Square", BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic)
			.Invoke(null, new object[] { 3 });

	public static object Load() => Greet(AssemblyLoadContext.Default);

	public static object LoadCollectible() => Greet(new AssemblyLoadContext(null, true));
}

static class Resident
{
	// Not by Invoke, which compiles a stub of its own for a method that is called again.
	static unsafe void Main()
	{
		while (Console.ReadLine() is string line) {
			IntPtr order = typeof(Orders).GetMethod(line).MethodHandle.GetFunctionPointer();
			Console.WriteLine(((delegate*<object>)order)());
		}
	}
}
