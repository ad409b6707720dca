// Needs every kind of probe, and so little of the framework that a trimmer removes most of it.
using System;

static class Trimmed
{
	static T Refuse<T>() => throw new InvalidOperationException();

	static void Main()
	{
		try {
			Refuse<string>();
		} catch (InvalidOperationException) {
			Console.WriteLine("refused");
		}
	}
}
