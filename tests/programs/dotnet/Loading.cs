// Calls a method at each line of input. In the middle of inlining it the JIT loads an assembly, which
// waits for one more line in a "context", a "handler" or an "initializer". After "load first" the load
// is outside the JIT, as on a thread whose load another's compilation needs.
using System;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

class SlowContext : AssemblyLoadContext
{
	protected override Assembly Load(AssemblyName name)
	{
		Loading.WaitIn("context", name);
		return null;
	}
}

public static class Loading
{
	static bool hasWaited;

	internal static void WaitIn(string place, AssemblyName name)
	{
		if (hasWaited || name.Name != "Awaited" || Environment.GetCommandLineArgs()[1] != place)
			return;
		hasWaited = true;
		// A compilation within the one that waits.
		var nested = new DynamicMethod("nested", null, null);
		nested.GetILGenerator().Emit(OpCodes.Ret);
		nested.CreateDelegate<Action>()();
		Console.WriteLine("busy");
		string order = Console.ReadLine();
		if (order == "go on soon")
			Thread.Sleep(700);
		if (order == "exit at an attach")
			ExitAtAttach();
	}

	// The agent starts a session of the runtime's events just before it waits for loads.
	static void ExitAtAttach()
	{
		var attached = new ManualResetEventSlim();
		EventSource.GetSources().First(source => source.Name.EndsWith("DotNETRuntime"))
			.EventCommandExecuted += (_, _) => attached.Set();
		Console.WriteLine("listening");
		attached.Wait();
		Environment.Exit(0);
	}

	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	static int Inner() => Awaited.Zero();

	[MethodImpl(MethodImplOptions.AggressiveOptimization)]
	public static int Outer() => Inner() + 1;

	static void Main()
	{
		AppDomain.CurrentDomain.AssemblyLoad += (_, load) => WaitIn("handler", load.LoadedAssembly.GetName());
		var context = new SlowContext();
		MethodInfo outer = context.LoadFromAssemblyPath(typeof(Loading).Assembly.Location)
			.GetType("Loading").GetMethod("Outer");
		Console.WriteLine("ready");
		while (Console.ReadLine() is string order) {
			if (order == "load first")
				RuntimeHelpers.RunModuleConstructor(
					context.LoadFromAssemblyName(new("Awaited")).ManifestModule.ModuleHandle);
			Console.WriteLine(outer.Invoke(null, null));
		}
	}
}
