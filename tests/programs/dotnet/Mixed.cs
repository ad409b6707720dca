// Calls into bridge.c, which calls back.
using System;
using System.Runtime.InteropServices;

static unsafe class Mixed
{
	[DllImport("bridge")]
	static extern int visit(delegate* unmanaged<int, int> visitor, int count);

	[DllImport("bridge")]
	static extern int visit_on_thread(delegate* unmanaged<int, int> visitor);

	[DllImport("bridge")]
	static extern int twice(int number);

	[DllImport("bridge")]
	static extern int magnitude(int number);

	[DllImport("bridge", SetLastError = true)]
	static extern void set_errno(int number);

	[UnmanagedCallersOnly]
	static int Visitor(int number) => twice(number);

	public static void Callback() => Console.WriteLine(visit(&Visitor, 2));

	public static void NativeThread() => Console.WriteLine(visit_on_thread(&Visitor));

	static int Halve(int number) => number / 2;

	// The second time, the collector knows every site.
	public static void Jump() => Console.WriteLine(Halve(magnitude(Halve(magnitude(-8)))));

	static void Fail() => throw new InvalidOperationException("in a callback");

	[UnmanagedCallersOnly]
	static int Careful(int number)
	{
		try {
			Fail();
		} catch (InvalidOperationException) {
			number++;
		}
		return twice(number);
	}

	public static void Caught() => Console.WriteLine(visit(&Careful, 1));

	[UnmanagedCallersOnly]
	static int Careless(int number) => throw new InvalidOperationException("in a callback");

	// The runtime ends a program whose exception reaches a native frame.
	public static void Escapes() => Console.WriteLine(visit(&Careless, 1));

	static void SetError(int number) => set_errno(number);

	public static void LastError()
	{
		int wrong = 0;
		for (int number = 1; number <= 1000; number++) {
			SetError(number);
			wrong += Marshal.GetLastPInvokeError() == number ? 0 : 1;
		}
		Console.WriteLine(wrong);
	}
}
