// Prints each call of a method of Values.Take as `replay` is to show it.
using System;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;

namespace Values;

enum Colour : byte { Red = 1, Green = 200 }

enum Wide : long { Least = long.MinValue }

record struct Pair(long First, long Second, long Third);

class Box<T>
{
	public T Keep(T item, int count) => item;
}

static class Later
{
	public static async Task Take(int number, string text, Task gate) => await gate;
}

unsafe class Take
{
	public static long Integers(sbyte a, byte b, short c, ushort d, int e, uint f, long g,
				    ulong h, nint i, nuint j) => g + 1;

	public static float Reals(float a, double b, double c, double d, double e, double f,
				  double g, double h, float i, double j) => a * 2;

	public static bool Small(bool yes, bool no, char letter) => !no;

	public static Colour Enums(Colour known, Colour other, Wide wide, DayOfWeek day,
				   Environment.SpecialFolder folder) => known;

	public static string Strings(string plain, int between, string odd, string none,
				     string large) => plain + "!";

	public static int* Pointers(int* some, void* none) => some;

	public static object Objects(object some, int[] none, Pair pair, int after) => some;

	public int Instance(int number) => number + GetHashCode() * 0;

	public static int Throws(int number) => throw new InvalidOperationException();

	public static U Generic<T, U>(T first, string text, U second) => second;

	public static int Counts(int number) => -number;

	public static int Waits(string line) => line.Length;
}

static unsafe class Program
{
	static string Show(object value) => value switch {
		null => "null",
		bool truth => truth ? "true" : "false",
		char letter => $"'{letter}'",
		string text => $"\"{text}\"",
		IFormattable number => number.ToString(null, CultureInfo.InvariantCulture),
		_ => "{...}",
	};

	static void Say(string method, string names, object[] arguments, string result) =>
		Console.WriteLine($"Values.{method}(" + string.Join(", ", names.Split(' ').Zip(
			arguments, (name, value) => $"{name}={value as Raw ?? (object)Show(value)}")) +
			$") = {result}");

	record Raw(string Text)
	{
		public override string ToString() => Text;
	}

	static void Numbers()
	{
		Say("Take.Integers", "a b c d e f g h i j",
		    [sbyte.MinValue, byte.MaxValue, short.MinValue, ushort.MaxValue, int.MinValue,
		     uint.MaxValue, long.MinValue, ulong.MaxValue, (nint)(-5), (nuint)6],
		    Show(Take.Integers(sbyte.MinValue, byte.MaxValue, short.MinValue, ushort.MaxValue,
				       int.MinValue, uint.MaxValue, long.MinValue, ulong.MaxValue, -5, 6)));
		Say("Take.Reals", "a b c d e f g h i j",
		    [0.1f, 0.1, -2.5, 3.0, 4.0, 5.0, 6.0, 7.0, -8.25f, Math.PI],
		    Show(Take.Reals(0.1f, 0.1, -2.5, 3, 4, 5, 6, 7, -8.25f, Math.PI)));
		Say("Take.Small", "yes no letter", [true, false, 'é'], Show(Take.Small(true, false, 'é')));
		Say("Take.Enums", "known other wide day folder",
		    [Colour.Green, (Colour)7, Wide.Least, DayOfWeek.Friday, Environment.SpecialFolder.Fonts],
		    Show(Take.Enums(Colour.Green, (Colour)7, Wide.Least, DayOfWeek.Friday,
				    Environment.SpecialFolder.Fonts)));
		Say("Take.Instance", "number", [12], Show(new Take().Instance(12)));
	}

	static void Others()
	{
		var unknown = new Raw("?");
		string large = new('é', 500);
		Say("Take.Strings", "plain between odd none large",
		    ["héllo 😀", 3, new Raw("\"a\\\"\\n\\x00\\x1b[0m\""), null, new Raw(Show(large[..128]) + "...")],
		    Show(Take.Strings("héllo 😀", 3, "a\"\n\0\x1b[0m", null, large)));
		int local = 0;
		Say("Take.Pointers", "some none", [new Raw($"0x{(ulong)&local:x}"), null],
		    $"0x{(ulong)Take.Pointers(&local, null):x}");
		Say("Take.Objects", "some none pair after", [new object(), null, unknown, 9],
		    Show(Take.Objects(new object(), null, new Pair(1, 2, 3), 9)));
		try {
			Take.Throws(4);
		} catch (InvalidOperationException) {
			Say("Take.Throws", "number", [4], "?");
		}
		Say("Take.Generic<short, double>", "first text second", [(short)-3, "x", 1.5],
		    Show(Take.Generic((short)-3, "x", 1.5)));
		Take.Generic(new Pair(1, 2, 3), "y", "z");
		Say("Take.Generic<Values.Pair, string>", "first text second", [unknown, "y", unknown], "?");
		Say("Box<int>.Keep", "item count", [-7, 1], Show(new Box<int>().Keep(-7, 1)));
		new Box<long>().Keep(8, 2);
	}

	static void Main(string[] words)
	{
		if (words is ["wait"]) {
			Console.WriteLine("ready");
			for (string line; (line = Console.ReadLine()) != null;)
				Say("Take.Waits", "line", [line], Show(Take.Waits(line)));
			return;
		}
		if (words is ["suspend"]) {
			var gate = new TaskCompletionSource();
			Task[] calls = [Later.Take(10, "a", gate.Task), Later.Take(20, "b", gate.Task),
					Later.Take(30, "c", Task.CompletedTask)];
			return;
		}
		Numbers();
		Others();
		for (int i = 0; i < 3000; i++)
			Say("Take.Counts", "number", [i], Show(Take.Counts(i)));
	}
}
