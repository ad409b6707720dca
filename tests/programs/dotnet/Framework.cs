// Work for when the framework's own methods are traced.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

static class Framework
{
	class Token;

	static void Work(int worker)
	{
		var tokens = new List<Token>();
		for (int i = 0; i < 250; i++)
			tokens.Add(new Token());
		GC.Collect();
		try {
			int.Parse("no number");
		} catch (FormatException) {
			tokens.Clear();
		}
	}

	public static void Busy()
	{
		Parallel.For(0, 4, Work);
		Console.WriteLine(string.Join(' ', Enumerable.Range(1, 5).Select(n => $"{n * 1.5:F1}")));
	}

	const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic |
		BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;

	// Has the JIT compile every fifth method of the assemblies that the arguments name.
	public static void Compile()
	{
		MethodInfo[] sample = Environment.GetCommandLineArgs()[2..]
			.SelectMany(name => Assembly.Load(name).GetTypes())
			// The JIT has its own code for vectors, and never reads their IL.
			.Where(type => type.Namespace?.Contains(".Intrinsics") != true &&
				type.Namespace != "System.Numerics")
			.SelectMany(type => type.GetMethods(Declared).OrderBy(method => method.MetadataToken))
			.Where((method, index) => index % 5 == 0 && !method.ContainsGenericParameters &&
				method.GetMethodBody() != null).ToArray();
		long before = JitInfo.GetCompiledMethodCount(currentThread: true);
		foreach (MethodInfo method in sample) {
			try {
				RuntimeHelpers.PrepareMethod(method.MethodHandle);
			} catch (Exception failure) {
				Console.WriteLine($"{method.DeclaringType} {method}: {failure.GetType()}");
			}
		}
		long compiled = JitInfo.GetCompiledMethodCount(currentThread: true) - before;
		Console.WriteLine(compiled > 5000 ? "compiled over 5000" : $"compiled only {compiled}");
	}
}
