// Methods of every kind of signature, and those that the compiler makes.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Shop;

struct Item { public int Price; }

ref struct Window
{
	public Span<int> Numbers;
	public ref int First() => ref Numbers[0];
}

class Box<T>
{
	public T Content;
	public T Get() => Content;
	public U Swap<U>(U other) => other;
	public static bool IsEmpty(T content) => content == null;
}

struct Pair<T> { public T Left; public T GetLeft() => Left; }

static class Util
{
	public static U Map<T, U>(T value, U result) => result;
	public static ref int Larger(ref int a, ref int b) => ref a > b ? ref a : ref b;
	public static ref readonly Item Same(in Item item) => ref item;
	public static Window Open(Span<int> numbers) => new() { Numbers = numbers };
	public static unsafe int* Next(int* number) => number + 1;
	public static int Twice(int number) => 2 * number;
	public static unsafe delegate*<int, int> Choose(delegate*<int, int> choice) => choice;
	public static (long, double, decimal) Wide(double part) => (1, part, 3);
	public static int Größe计算() => 1;
}

interface IPriced
{
	static abstract int Price();
	int Tax() => 19;
}

class Book : IPriced { public static int Price() => 10; }

class Shelf
{
	// The setter's result, Peek's parameter and Peek's result carry custom modifiers.
	public int Width { get; init; }
	public virtual ref readonly int Peek(in int number) => ref number;
}

class Stock
{
	static readonly int count;
	static Stock() => count = Util.Twice(2);
	public Stock() => Console.WriteLine(count);
}

class Cart
{
	public class Line { public int Total() => 5; }

	int total;
	public int Total => total;
	public void Add(Item item, int count) => total += item.Price * count;
	public void Add(string name) => total += name.Length;

	public async Task<int> Load(Task gate) { await gate; return Util.Twice(total); }

	public IEnumerable<int> Items() { yield return 1; yield return Util.Twice(1); }

	public int Sum()
	{
		Func<int, int> first = number => number + total;
		Func<int, int> second = number => Util.Twice(total);
		int Helper(int number) => first(number) + total;
		return first(1) + second(2) + Helper(3);
	}
}

static unsafe class Scenes
{
	public static void References()
	{
		int a = 1, b = 2;
		Util.Larger(ref a, ref b) = 7;
		Span<int> numbers = stackalloc int[] { 3, 4 };
		Util.Open(numbers).First() = 9;
		Console.WriteLine($"{b} {numbers[0]} {Util.Same(new Item { Price = 6 }).Price}");
		Console.WriteLine(Util.Wide(0.5));
	}

	public static void Pointers()
	{
		int* numbers = stackalloc int[] { 3, 4 };
		Console.WriteLine(Util.Choose(&Util.Twice)(*Util.Next(numbers)));
	}

	public static void Modifiers() => Console.WriteLine(new Shelf { Width = 3 }.Peek(4));

	public static void Generics()
	{
		new Box<int>().Get();
		new Box<string>().Get();
		new Box<Cart>().Swap(1.5);
		Box<string>.IsEmpty("");
		Box<Box<Cart>>.IsEmpty(null);
		Box<int[]>.IsEmpty(null);
		new Pair<string>().GetLeft();
		new Pair<Cart>().GetLeft();
		Console.WriteLine(Util.Map(1, "one") + Util.Map("two", "2") + Util.Map((Cart)null, "3"));
	}

	public static void Members()
	{
		var cart = new Cart();
		cart.Add(new Item { Price = 2 }, 3);
		cart.Add("pen");
		cart.Add("ink");
		Console.WriteLine(cart.Total + new Cart.Line().Total() + Util.Größe计算());
	}

	static int PriceOf<T>() where T : IPriced => T.Price();

	public static void Interfaces() =>
		Console.WriteLine(PriceOf<Book>() + ((IPriced)new Book()).Tax());

	public static void Constructors()
	{
		new Stock();
		new Stock();
	}

	public static void Async()
	{
		var gate = new TaskCompletionSource();
		Task<int> load = new Cart().Load(gate.Task);
		gate.SetResult();
		Console.WriteLine(load.Result);
	}

	public static void Iterator()
	{
		foreach (int item in new Cart().Items())
			Console.WriteLine(item);
	}

	public static void Lambdas() => Console.WriteLine(new Cart().Sum());
}

class Crate<T>
{
	public int Sides() => 6;

	[System.Runtime.CompilerServices.MethodImpl(
		System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
	public bool Outlives(WeakReference self)
	{
		GC.Collect();
		return self.IsAlive;
	}
}

class ListCrate<T> : Crate<List<T>> { }

static class Receivers
{
	public static void Null() => Console.WriteLine(
		typeof(Crate<string>).GetMethod("Sides").CreateDelegate<Func<int>>(null)());

	public static void Derived() => Console.WriteLine(new ListCrate<Cart>().Sides());

	public static void Unused()
	{
		var crate = new Crate<string>();
		Console.WriteLine(crate.Outlives(new WeakReference(crate)));
	}
}

static class Holders<K>
{
	static T Id<T>(T value) => value;

	public static unsafe void Pointers()
	{
		Id(new int*[1]);
		Id(new delegate*<void>[1]);
	}

	public static int Outer<U>()
	{
		static int Inner<V>() => 1;
		return Inner<int>();
	}

	public static void Pay(long none) { }
	public static int Pay(int cents) => ((Func<int>)(() => 1))();
	public static int Pay(string card) => ((Func<int>)(() => card.Length))();
	public static async Task<int> Pay<U>(U token) => ((Func<int>)(() => 3))();
}

static class Naming
{
	public static void Generics()
	{
		Holders<byte>.Pointers();
		Holders<byte>.Outer<double>();
	}

	public static void Overloads() => Console.WriteLine(
		Holders<byte>.Pay(1) + Holders<byte>.Pay("card") + Holders<byte>.Pay(1.5).Result);
}
