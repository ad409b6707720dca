// Methods that prove tiny, and now and then throw.
using System;

static class Tiny
{
	static int Leaf(int value) => value + 1;

	static T Same<T>(T value) => value;

	static int Check(int round) => round % 20000 == 19999 ? throw new FormatException() : Leaf(round);

	static int Relay(int round) => Check(round) + Same(round) + Same("").Length;

	static void Main()
	{
		long sum = 0;
		for (int round = 0; round < 200000; round++) {
			try {
				sum += Relay(round);
			} catch (FormatException) {
				sum += Leaf(0);
			}
		}
		Console.WriteLine(sum);
	}
}
