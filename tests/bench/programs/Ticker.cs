// As ticker.c with a number of threads, each of which sleeps ten calls deep.
using System;
using System.Diagnostics;
using System.Threading;

static class Ticker
{
    static long longestTicks;

    static int Sleep(int depth)
    {
        if (depth == 0)
            Thread.Sleep(Timeout.Infinite);
        return Sleep(depth - 1) + 1;
    }

    static void Tick()
    {
        for (long last = Stopwatch.GetTimestamp(); ;)
        {
            long now = Stopwatch.GetTimestamp();
            if (now - last > Volatile.Read(ref longestTicks))
                Volatile.Write(ref longestTicks, now - last);
            last = now;
        }
    }

    static void Main(string[] words)
    {
        for (int left = int.Parse(words[0]); left > 2; left--)
            new Thread(() => Sleep(10)) { IsBackground = true }.Start();
        new Thread(Tick) { IsBackground = true }.Start();
        while (Console.ReadLine() != null)
            Console.WriteLine((long)(Interlocked.Exchange(ref longestTicks, 0) * 1e9 / Stopwatch.Frequency));
    }
}
