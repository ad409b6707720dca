// The assembly that Loading.cs waits for.
using System;
using System.Runtime.CompilerServices;

public static class Awaited
{
	[ModuleInitializer]
	internal static void Prepare()
	{
		if (Environment.GetCommandLineArgs()[1] == "initializer") {
			Console.WriteLine("busy");
			Console.ReadLine();
		}
	}

	public static int Zero() => 0;
}
