// Sorts a cart with the C library in sort.c, which calls back to compare prices.
using System;
using System.Runtime.InteropServices;

namespace Shop;

struct Item
{
	public int Price, Count;
}

static unsafe class Cart
{
	[DllImport("sort")]
	static extern void sort_items(Item* items, int count,
		delegate* unmanaged<Item*, Item*, int> compare);

	static int Cost(Item item) => item.Price * item.Count;

	[UnmanagedCallersOnly]
	static int Compare(Item* left, Item* right) => Cost(*left) - Cost(*right);

	static Item[] Fill(int size)
	{
		var random = new Random(1);
		var items = new Item[size];
		for (int i = 0; i < size; i++)
			items[i] = new Item { Price = random.Next(1, 500), Count = random.Next(1, 10) };
		return items;
	}

	static void Sort(Item[] items)
	{
		fixed (Item* first = items)
			sort_items(first, items.Length, &Compare);
	}

	static void Main()
	{
		Item[] items = Fill(500);
		Sort(items);
		Console.WriteLine($"The dearest line costs {Cost(items[^1])}.");
	}
}
