// Keeps the JIT inlining for some seconds, or until its input ends. Each instantiation is compiled afresh.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

struct Left<T> { }

struct Right<T> { }

static class Compiling
{
	static volatile bool isOver;

	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	static int One(int number) => number % 7 == 0 ? number / 7 : number * 3 + 1;

	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	static int Four(int number) => One(One(One(One(number))));

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Many<T>(int number) => Four(Four(Four(Four(Four(Four(Four(Four(number))))))));

	[MethodImpl(MethodImplOptions.NoInlining)]
	static bool Branch<T>(int depth, int expected) =>
		isOver || Many<T>(5) == expected &&
		(depth == 0 || Branch<Left<T>>(depth - 1, expected) && Branch<Right<T>>(depth - 1, expected));

	static void Work<T>()
	{
		if (!Branch<T>(9, Many<T>(5)))
			Console.WriteLine("wrong");
	}

	static void Main()
	{
		new Thread(Work<int>).Start();
		new Thread(Work<long>).Start();
		Console.WriteLine("busy");
		Console.ReadLine();
		isOver = true;
	}
}
