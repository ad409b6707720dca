// An ASP.NET Core service on loopback whose one page makes a few thousand small calls. It prints its
// port, and ends with its input.
using System;
using System.Linq;
using System.Text.Json;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.Logging;

record Item(string Name, int Cents, int Count);

static class Shop
{
	static readonly Item[] stock =
		Enumerable.Range(1, 500).Select(n => new Item($"item {n}", n * 7, n % 5)).ToArray();

	static int Discount(Item item) => item.Count > 2 ? item.Cents / 10 : 0;

	static long Price(Item item) => (long)(item.Cents - Discount(item)) * item.Count;

	static long Total()
	{
		long total = 0;
		foreach (Item item in stock)
			total += Price(item);
		return total;
	}

	static string Page() => JsonSerializer.Serialize(new { Total = Total(), Top = stock[..10] });

	static void Main()
	{
		WebApplicationBuilder builder = WebApplication.CreateSlimBuilder();
		builder.Logging.ClearProviders();
		WebApplication service = builder.Build();
		service.Urls.Add("http://127.0.0.1:0");
		service.MapGet("/", context => context.Response.WriteAsync(Page()));
		service.StartAsync().Wait();
		Console.WriteLine(new Uri(service.Urls.Single()).Port);
		Console.In.ReadToEnd();
	}
}
