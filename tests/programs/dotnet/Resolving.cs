// Calls a method at each line of input. The JIT waits for an assembly in the middle of inlining it.
using System;
using System.Collections;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

class SlowContext : AssemblyLoadContext
{
	protected override Assembly Load(AssemblyName name)
	{
		if (name.Name == "System.Collections.NonGeneric") {
			// A compilation within the one that waits.
			var nested = new DynamicMethod("nested", null, null);
			nested.GetILGenerator().Emit(OpCodes.Ret);
			nested.CreateDelegate<Action>()();
			Console.WriteLine("busy");
			Thread.Sleep(700);
		}
		return null;
	}
}

public static class Resolving
{
	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	static int Inner() => new Stack().Count;

	[MethodImpl(MethodImplOptions.AggressiveOptimization)]
	public static int Outer() => Inner() + 1;

	static void Main()
	{
		MethodInfo outer = new SlowContext().LoadFromAssemblyPath(typeof(Resolving).Assembly.Location)
			.GetType("Resolving").GetMethod("Outer");
		Console.WriteLine("ready");
		while (Console.ReadLine() != null)
			Console.WriteLine(outer.Invoke(null, null));
	}
}
