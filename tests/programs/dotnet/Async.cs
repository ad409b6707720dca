// usage: Async METHOD [NUMBER]    runs a method of Scenes
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

// Resumes its caller when it is opened, on the thread that opens it.
sealed class Gate : INotifyCompletion
{
	Action waiting;
	public Gate GetAwaiter() => this;
	public bool IsCompleted => false;
	public void OnCompleted(Action continuation) => waiting = continuation;
	public void GetResult() { }
	public void Open() => waiting();
}

// Resumes its caller before that has been suspended.
sealed class Hasty : INotifyCompletion
{
	public Hasty GetAwaiter() => this;
	public bool IsCompleted => false;
	public void OnCompleted(Action continuation) => continuation();
	public void GetResult() { }
}

static class Shapes
{
	static void After() { }

	public static async Task Plain(Gate gate) { await gate; After(); }
	public static async Task<long> Valued(Gate gate) { await gate; After(); return 2; }
	public static async ValueTask Light(Gate gate) { await gate; After(); }
	public static async ValueTask<T> Generic<T>(Gate gate, T value) { await gate; After(); return value; }
	public static async void Void(Gate gate) { await gate; After(); }
	public static async Task<int> Ready() { await Task.CompletedTask; After(); return 1; }
	public static async Task Never(Gate gate) { await gate; After(); }
	public static async Task Hurried() { await new Hasty(); After(); }
	public static async Task Fails(Gate gate) { await gate; throw new FormatException(); }
	public static async Task Cancelled(CancellationToken token) => await Task.Delay(-1, token);

	[AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
	public static async ValueTask<string> Pooled(Gate gate) { await gate; After(); return "p"; }

	public static async IAsyncEnumerable<int> Items(Gate gate)
	{
		yield return 1;
		await gate;
		After();
		yield return 2;
	}

	public static async Task<int> Sum(Gate gate)
	{
		int sum = 0;
		await foreach (int item in Items(gate))
			sum += item;
		return sum;
	}

	public static async Task Both(Gate first, Gate second)
	{
		await Task.WhenAll(Plain(first), Valued(second));
		After();
	}

	public static Task Nested(Gate first, Gate second)
	{
		async Task Local() { await second; After(); }
		Func<Task> lambda = async () => { await first; await Local(); };
		return lambda();
	}
}

static class Crowd
{
	static void Mark(int number) { }

	[AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
	static async ValueTask Step(int number)
	{
		Mark(number);
		await Task.Yield();
		Mark(number);
	}

	public static async Task Member(int number)
	{
		for (int step = 0; step < 10; step++) {
			Mark(number);
			await Step(number);
			if (number % 50 == step)
				GC.Collect(1, GCCollectionMode.Forced, true, true);
		}
	}
}

static class Orders
{
	static async Task Query(int number)
	{
		await Task.Delay(number == 7 ? 600 : 1);
	}

	static async Task Log() => await Task.Yield();

	public static async Task Handle(int number)
	{
		await Task.Yield();
		await Task.WhenAll(Log(), Query(number));
	}
}

// Hot is muted while one call to it is suspended, one is in its first slice and one in its second.
static class Heat
{
	static void Mark() { }

	static async Task Hot(Gate gate, Action first, Action second)
	{
		first?.Invoke();
		await gate;
		second?.Invoke();
	}

	static void Churn()
	{
		var gate = new Gate();
		for (int i = 0; i < 400000; i++) {
			_ = Hot(gate, null, null);
			gate.Open();
		}
		Mark();
	}

	static void Nest() => Hot(new Gate(), Churn, null);

	static async Task Outer(Gate first, Gate second)
	{
		await Hot(first, null, Nest);
		Mark();
		await second;
		Mark();
	}

	public static void Run()
	{
		Gate first = new(), second = new();
		_ = Hot(new Gate(), null, null);
		_ = Outer(first, second);
		first.Open();
		Mark();
		second.Open();
	}
}

static class Scenes
{
	static T Opened<T>(Func<Gate, T> start)
	{
		var gate = new Gate();
		T call = start(gate);
		GC.Collect();
		gate.Open();
		return call;
	}

	static void Kinds(int _)
	{
		Opened(Shapes.Plain).Wait();
		Console.WriteLine(Opened(Shapes.Valued).Result);
		Console.WriteLine(Opened(Shapes.Light).IsCompleted);
		Console.WriteLine(Opened(gate => Shapes.Generic(gate, "text")).Result);
		Console.WriteLine(Opened(gate => Shapes.Generic(gate, 3L)).Result);
		Console.WriteLine(Opened(gate => Shapes.Generic(gate, (4, "pair"))).Result);
		Opened(gate => { Shapes.Void(gate); return 0; });
		Console.WriteLine(Opened(Shapes.Pooled).Result + Opened(Shapes.Pooled).Result);
		Console.WriteLine(Opened(Shapes.Sum).Result);
		Console.WriteLine(Opened(Shapes.Fails).Exception.InnerException.StackTrace);
		Console.WriteLine(Shapes.Ready().Result);
		Console.WriteLine(Shapes.Never(new Gate()).Status);
		Console.WriteLine(Shapes.Hurried().Status);

		Gate first = new(), second = new();
		foreach (var start in new[] { Shapes.Both, Shapes.Nested }) {
			Task call = start(first, second);
			first.Open();
			second.Open();
			Console.WriteLine(call.Status);
		}

		var source = new CancellationTokenSource();
		Task cancelled = Shapes.Cancelled(source.Token);
		source.Cancel();
		Task.WaitAny(cancelled);
		Console.WriteLine(cancelled.Status);
	}

	static void Crowded(int count) => Task.WaitAll(Enumerable.Range(0, count).Select(Crowd.Member).ToArray());

	// One crowd for each line of its input, each with numbers of its own.
	static void Crowds(int count)
	{
		Console.WriteLine("waiting");
		for (int first = 0; Console.ReadLine() != null; first += count) {
			Task.WaitAll(Enumerable.Range(first, count).Select(Crowd.Member).ToArray());
			Console.WriteLine("waiting");
		}
	}

	static void Ordered(int count)
	{
		for (int number = 0; number < count; number++)
			Orders.Handle(number).Wait();
	}

	static async Task Blocks(Gate gate)
	{
		await gate;
		System.Threading.Thread.Sleep(200);
	}

	static async Task AwaitsBlocking(Gate gate) => await Blocks(gate);

	static void Blocking(int _) => Opened(AwaitsBlocking).Wait();

	static void Heated(int _) => Heat.Run();

	static void Abandoned(int count)
	{
		var gate = new Gate();
		while (count-- > 0)
			_ = Shapes.Never(gate);
		Opened(Shapes.Plain).Wait();
	}

	// Each line of its input ends the call that the line before began.
	static void Relay(int _)
	{
		for (string line = ""; line != null;) {
			var gate = new Gate();
			Task call = Shapes.Plain(gate);
			Console.WriteLine("waiting");
			line = Console.ReadLine();
			gate.Open();
		}
	}

	// One call, which waits for each line of its input within a slice.
	static async Task Read(Gate gate)
	{
		for (Console.WriteLine("waiting"); Console.ReadLine() != null; Console.WriteLine("waiting")) {
			_ = Shapes.Ready();
			await gate;
		}
	}

	static void Reading(int _)
	{
		var gate = new Gate();
		for (Task call = Read(gate); !call.IsCompleted;)
			gate.Open();
	}

	static void Main(string[] arguments)
	{
		var hidden = System.Reflection.BindingFlags.Static | System.Reflection.BindingFlags.NonPublic;
		typeof(Scenes).GetMethod(arguments[0], hidden)
			.Invoke(null, new object[] { arguments.Length > 1 ? int.Parse(arguments[1]) : 0 });
	}
}
