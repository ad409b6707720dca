// usage: Service              serves on loopback, prints its address, and ends with its input
//        Service URL COUNT    asks COUNT times for each page, and prints how many answers were right
//        Service URL          asks until its input ends, and prints how many answers were wrong
using System;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

static class Service
{
	static string Square(int number) => $"{number * number}";

	static async Task<string> Later(int number)
	{
		await Task.Yield();
		return $"{-number}";
	}

	static void Serve()
	{
		WebApplicationBuilder builder = WebApplication.CreateSlimBuilder();
		builder.Logging.ClearProviders();
		WebApplication service = builder.Build();
		service.Urls.Add("http://127.0.0.1:0");
		service.MapGet("/square/{number}", Square);
		service.MapGet("/later/{number}", Later);
		service.StartAsync().Wait();
		Console.WriteLine(service.Urls.Single());
		Console.In.ReadToEnd();
		service.StopAsync().Wait();
	}

	static HttpClient client;

	static int Load(string address, int count)
	{
		client ??= new HttpClient(new SocketsHttpHandler { UseProxy = false });
		int right = 0;
		var options = new ParallelOptions { MaxDegreeOfParallelism = 16 };
		Parallel.ForAsync(0, count, options, async (number, _) => {
			if (await client.GetStringAsync($"{address}/square/{number}") == $"{number * number}" &&
			    await client.GetStringAsync($"{address}/later/{number}") == $"{-number}")
				Interlocked.Increment(ref right);
		}).Wait();
		return right;
	}

	static void KeepLoading(string address)
	{
		const int Round = 500;
		int wrong = Round - Load(address, Round);
		Console.WriteLine("loading");
		for (Task input = Task.Run(Console.In.ReadToEnd); !input.IsCompleted;)
			wrong += Round - Load(address, Round);
		Console.WriteLine($"{wrong} wrong");
	}

	static void Main(string[] arguments)
	{
		if (arguments.Length == 0)
			Serve();
		else if (arguments.Length == 1)
			KeepLoading(arguments[0]);
		else
			Console.WriteLine(Load(arguments[0], int.Parse(arguments[1])));
	}
}
