// soaked.c for .NET. Every method counts itself, so there are no lambdas and no initializers.
using System;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Runtime.CompilerServices;
using System.Threading;

static unsafe class Soaked
{
    const int Workers = 2, PauseMs = 20, RequestsForAThread = 8, BurstRequests = 1000;
    const int RequestsForAThrow = 64, RequestsForACollection = 128;

    static long* events;
    static volatile bool isEnding;
    static Barrier started;

    static long Fibonacci(int n)
    {
        Interlocked.Increment(ref *events);
        long sum = n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
        Interlocked.Increment(ref *events);
        return sum;
    }

    static double Weigh<T>(T item, double factor)
    {
        Interlocked.Increment(ref *events);
        double weight = item.ToString().Length * factor;
        Interlocked.Increment(ref *events);
        return weight;
    }

    static void Refuse()
    {
        Interlocked.Add(ref *events, 2);
        throw new InvalidDataException();
    }

    // What Serve had inlined would not be seen by an attach, as that call is always under way.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Handle(int request)
    {
        Interlocked.Increment(ref *events);
        string text = request.ToString();
        if (Weigh(text, 0.5) != text.Length * 0.5 || Weigh(request, 2) != text.Length * 2)
            Environment.FailFast("wrong weight");
        if (Fibonacci(10) != 55)
            Environment.FailFast("wrong sum");
        try
        {
            if (request % RequestsForAThrow == 1)
            {
                Refuse();
                Environment.FailFast("nothing was thrown");
            }
        }
        catch (InvalidDataException)
        {
        }
        Interlocked.Increment(ref *events);
    }

    static void HandleOne()
    {
        Interlocked.Increment(ref *events);
        Handle(0);
        Interlocked.Increment(ref *events);
    }

    static void Serve(object gate)
    {
        Interlocked.Increment(ref *events);
        started.SignalAndWait();
        for (int request = 1; !isEnding; request++)
        {
            lock (gate)
            {
                Handle(request);
                if (request % RequestsForAThread == 0)
                {
                    Thread brief = new Thread(new ThreadStart(HandleOne));
                    brief.Start();
                    brief.Join();
                }
            }
            // An ended thread holds native memory until then, which would pass for growth.
            if (request % RequestsForACollection == 0)
                GC.Collect();
            Thread.Sleep(PauseMs);
        }
        Interlocked.Increment(ref *events);
    }

    static void Main(string[] arguments)
    {
        using MemoryMappedFile file = MemoryMappedFile.CreateFromFile(arguments[0]);
        using MemoryMappedViewAccessor view = file.CreateViewAccessor();
        events = (long*)view.SafeMemoryMappedViewHandle.DangerousGetHandle();
        Interlocked.Increment(ref *events);
        started = new Barrier(Workers + 1);
        Thread[] workers = new Thread[Workers];
        for (int i = 0; i < Workers; i++)
        {
            workers[i] = new Thread(new ParameterizedThreadStart(Serve));
            workers[i].Start(workers[i]);
        }
        started.SignalAndWait();

        Console.WriteLine("ok");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok"))
        {
            for (int i = 0; line == "rest" && i < Workers; i++)
                Monitor.Enter(workers[i]);
            for (int i = 0; line == "go" && i < Workers; i++)
                Monitor.Exit(workers[i]);
            for (int i = 0; line == "burst" && i < BurstRequests; i++)
                Handle(i);
        }
        isEnding = true;
        foreach (Thread worker in workers)
            worker.Join();
        Interlocked.Increment(ref *events);
    }
}
