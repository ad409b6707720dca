// One slow call; and then, with any argument, an exception that nothing handles.
using System;
using System.Threading;

static class Flight
{
	static void Handle() => Thread.Sleep(5);

	static void Fail() => throw new InvalidOperationException();

	static void Main(string[] args)
	{
		Handle();
		if (args.Length > 0)
			Fail();
	}
}
