// Shapes of IL. Those that C# cannot write are in the assembly that OddIl.cs makes.
using System;
using System.Reflection;

static class Il
{
	// The arguments are the assembly, a method, and the numbers to call it with.
	public static void Odd()
	{
		string[] words = Environment.GetCommandLineArgs();
		var method = Assembly.LoadFrom(words[2]).GetType("Odd").GetMethod(words[3]);
		foreach (string number in words[4..]) {
			try {
				Console.WriteLine(method.Invoke(null, [int.Parse(number)]));
			} catch (TargetInvocationException failure) {
				Console.WriteLine(failure.InnerException.GetType());
			}
		}
	}

	interface ISized { int Size(); }
	struct Small : ISized { public int Size() => 1; }
	class Large : ISized { public int Size() => 100; }

	static int SizeOf<T>(T thing) where T : ISized => thing.Size();

	public static void Constrained() => Console.WriteLine(SizeOf(new Small()) + SizeOf(new Large()));

	static int OnStack(int count)
	{
		Span<int> numbers = stackalloc int[count];
		numbers.Fill(count);
		return count == 1 ? 1 : OnStack(count - 1) + numbers[^1];
	}

	public static void Localloc() => Console.WriteLine(OnStack(3));

	static decimal Refuse() => throw new NotSupportedException();

	public static void OnlyThrows()
	{
		try {
			Refuse();
		} catch (NotSupportedException) {
			Console.WriteLine("refused");
		}
	}
}
