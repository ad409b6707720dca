// usage: Invoices COUNT
// Writes invoices as JSON and reads them back, so many times. The work is System.Text.Json's.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json;

record Line(string Article, int Quantity, double Price);

record Invoice(int Number, string Customer, DateTime Sent, bool IsPaid, List<Line> Lines);

static class Invoices
{
	static int RoundTrip(List<Invoice> invoices) =>
		JsonSerializer.Deserialize<List<Invoice>>(JsonSerializer.SerializeToUtf8Bytes(invoices)).Count;

	static void Main(string[] arguments)
	{
		var invoices = Enumerable.Range(1, 20).Select(number => new Invoice(
			number, $"customer {number}", new DateTime(2020, 1, number), number % 3 == 0,
			Enumerable.Range(1, 5).Select(line => new Line($"article {line}", line, line * 1.25)).ToList()
		)).ToList();
		// Once first, so that compiling and setting up are not timed.
		RoundTrip(invoices);
		TimeSpan used = Process.GetCurrentProcess().TotalProcessorTime;
		long start = Stopwatch.GetTimestamp();
		for (int left = int.Parse(arguments[0]); left > 0; left--)
			RoundTrip(invoices);
		Console.WriteLine($"elapsed_ns {(long)Stopwatch.GetElapsedTime(start).TotalNanoseconds}");
		used = Process.GetCurrentProcess().TotalProcessorTime - used;
		Console.WriteLine($"cpu_ns {(long)used.TotalNanoseconds}");
	}
}
