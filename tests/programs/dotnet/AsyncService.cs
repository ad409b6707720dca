// usage: AsyncService COUNT
// Asks itself COUNT times on loopback, in waves of 100 that are all in flight at once. For each
// request it prints what a stopwatch within the handler read, and one around it, in nanoseconds.
using System;
using System.Diagnostics;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

static class Shop
{
	public const int Wave = 100;
	public static long[] Within;
	public static TaskCompletionSource[] Full;
	static int arrived;

	static void Mark(int request) { }

	static async Task<int> Query(int request)
	{
		Mark(request);
		await Task.Yield();
		await Task.Delay(1 + request % 20);
		Mark(request);
		return -request;
	}

	public static async Task<string> Handle(int request)
	{
		long start = Stopwatch.GetTimestamp();
		Mark(request);
		if (Interlocked.Increment(ref arrived) % Wave == 0) {
			GC.Collect();
			Full[request / Wave].SetResult();
		}
		await Full[request / Wave].Task;
		Mark(request);
		int answer = await Query(request);
		Mark(request);
		Within[request] = Stopwatch.GetTimestamp() - start;
		return $"{answer}";
	}
}

static class Host
{
	static long[] around;

	static async Task<string> Time(int request)
	{
		long start = Stopwatch.GetTimestamp();
		string answer = await Shop.Handle(request);
		around[request] = Stopwatch.GetTimestamp() - start;
		return answer;
	}

	static void Main(string[] arguments)
	{
		int count = int.Parse(arguments[0]);
		around = new long[count];
		Shop.Within = new long[count];
		Shop.Full = Enumerable.Range(0, count / Shop.Wave).Select(_ => new TaskCompletionSource()).ToArray();

		WebApplicationBuilder builder = WebApplication.CreateSlimBuilder();
		builder.Logging.ClearProviders();
		WebApplication service = builder.Build();
		service.Urls.Add("http://127.0.0.1:0");
		service.MapGet("/{request}", Time);
		service.StartAsync().Wait();

		var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
		foreach (int[] wave in Enumerable.Range(0, count).Chunk(Shop.Wave)) {
			var asked = wave.Select(request => client.GetStringAsync($"{service.Urls.Single()}/{request}"));
			if (!Task.WhenAll(asked).Result.SequenceEqual(wave.Select(request => $"{-request}")))
				throw new InvalidOperationException("a wrong answer");
		}
		service.StopAsync().Wait();
		for (int request = 0; request < count; request++)
			Console.WriteLine($"{Shop.Within[request]} {around[request]}");
	}
}
