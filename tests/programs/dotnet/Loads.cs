// Code that arrives as the program runs. The arguments are the paths of plugins.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

public static class Loads
{
	public static string NameOf<T>() => typeof(T).FullName;

	[MethodImpl(MethodImplOptions.NoInlining)]
	static WeakReference Use(string path, bool collectible)
	{
		var context = new AssemblyLoadContext(null, collectible);
		Type plugin = context.LoadFromAssemblyPath(path).GetExportedTypes()[0];
		Console.WriteLine(plugin.GetMethod("Run").Invoke(null, null));
		Console.WriteLine(typeof(Loads).GetMethod(nameof(NameOf)).MakeGenericMethod(plugin)
			.Invoke(null, null));
		if (collectible)
			context.Unload();
		return new WeakReference(context, trackResurrection: true);
	}

	public static void Unload()
	{
		foreach (string path in Environment.GetCommandLineArgs()[2..]) {
			WeakReference context = Use(path, collectible: true);
			for (int round = 0; context.IsAlive && round < 1000; round++) {
				GC.Collect();
				GC.WaitForPendingFinalizers();
			}
			Console.WriteLine(context.IsAlive ? "still loaded" : "unloaded");
		}
	}

	public static void Keep()
	{
		foreach (string path in Environment.GetCommandLineArgs()[2..])
			Use(path, collectible: false);
	}

	public static void FromBytes()
	{
		Assembly plugin = Assembly.Load(File.ReadAllBytes(Environment.GetCommandLineArgs()[2]));
		Console.WriteLine(plugin.GetExportedTypes()[0].GetMethod("Run").Invoke(null, null));
	}

	public static int Leaf() => 3;

	static void CallLeaf(ILGenerator il)
	{
		il.Emit(OpCodes.Call, typeof(Loads).GetMethod(nameof(Leaf)));
		il.Emit(OpCodes.Ret);
	}

	public static void Dynamic()
	{
		var method = new DynamicMethod("Light", typeof(int), null);
		CallLeaf(method.GetILGenerator());
		Console.WriteLine(method.CreateDelegate<Func<int>>()());

		var call = Expression.Call(typeof(Loads).GetMethod(nameof(Leaf)));
		Console.WriteLine(Expression.Lambda<Func<int>>(call).Compile()());

		TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new("Made"), AssemblyBuilderAccess.Run)
			.DefineDynamicModule("Made").DefineType("Made");
		CallLeaf(type.DefineMethod("Heavy", MethodAttributes.Public | MethodAttributes.Static,
			typeof(int), null).GetILGenerator());
		Console.WriteLine(type.CreateType().GetMethod("Heavy").Invoke(null, null));
	}

	// The argument is another application.
	public static void Child()
	{
		Process.Start(Environment.ProcessPath, Environment.GetCommandLineArgs()[2..]).WaitForExit();
		Console.WriteLine(Leaf());
	}
}
