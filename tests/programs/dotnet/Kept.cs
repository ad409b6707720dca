// Makes few calls, of many sorts, for the traces in tests/kept.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Shop;

static class Cart
{
	[DllImport("sort")]
	static extern unsafe void sort_items(long* items, int count,
		delegate* unmanaged<long*, long*, int> compare);

	[UnmanagedCallersOnly]
	static unsafe int Compare(long* left, long* right) => left->CompareTo(*right);

	static void Refuse() => throw new InvalidOperationException();

	static int Price(string item, bool isLarge) => item.Length * (isLarge ? 2 : 1);

	static unsafe void Mix()
	{
		long* items = stackalloc long[] { 2, 1 };
		sort_items(items, 2, &Compare);
		try { Refuse(); } catch (InvalidOperationException) { }
		GC.Collect();
		Price("tea", true);
	}

	static async Task Load() => await Task.Delay(20);

	static async Task Order()
	{
		await Load();
		await Task.Yield();
	}

	static int Double(int number) => 2 * number;

	[MethodImpl(MethodImplOptions.NoInlining)]
	static int Tax(int number) => number / 5;

	[MethodImpl(MethodImplOptions.AggressiveOptimization)]
	static int Total(int number) => Double(number) + Tax(number);

	static void Main(string[] arguments)
	{
		if (arguments[0] == "mix")
			Mix();
		else if (arguments[0] == "order")
			Order().Wait();
		else
			Total(7);
	}
}
