// Calls that the runtime delays in known ways. It prints their times by its own clocks.
using System;
using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

class Node
{
    public Node Next;
}

static class Planted
{
    public static readonly object Gate = new();
    public static volatile bool IsOver, IsBusy;

    public static long Spinning()
    {
        long began = Stopwatch.GetTimestamp();
        while (Stopwatch.GetTimestamp() - began < 50_000_000) { }
        return Stopwatch.GetTimestamp() - began;
    }

    public static long Sleeping()
    {
        long began = Stopwatch.GetTimestamp();
        Thread.Sleep(50);
        return Stopwatch.GetTimestamp() - began;
    }

    public static long Locking()
    {
        long began = Stopwatch.GetTimestamp();
        lock (Gate) { }
        return Stopwatch.GetTimestamp() - began;
    }

    public static long Collecting()
    {
        long began = Stopwatch.GetTimestamp();
        while (Stopwatch.GetTimestamp() - began < 50_000_000)
            GC.Collect();
        return Stopwatch.GetTimestamp() - began;
    }

    public static void Computing()
    {
        for (IsBusy = true; !IsOver;) { }
    }

    public static void Dozing(ManualResetEvent dozing, ManualResetEvent alarm)
    {
        WaitHandle.SignalAndWait(dozing, alarm);
    }

    public static long Compiling()
    {
        TimeSpan before = JitInfo.GetCompilationTime(true);
        RuntimeHelpers.PrepareMethod(typeof(Pauses).GetMethod("Cold").MethodHandle);
        return (JitInfo.GetCompilationTime(true) - before).Ticks * 100;
    }
}

static class Pauses
{
    public static string Cold(int number) => $"{number} {Math.Sqrt(number)} {new Node()}";

    static Thread Start(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        return thread;
    }

    static long Contend()
    {
        using var held = new ManualResetEvent(false);
        Thread waiter = Thread.CurrentThread;
        bool isLocking = false;
        Thread holder = Start(() =>
        {
            lock (Planted.Gate)
            {
                held.Set();
                while (!Volatile.Read(ref isLocking) ||
                       waiter.ThreadState != System.Threading.ThreadState.WaitSleepJoin)
                    Thread.Yield();
                Thread.Sleep(50);
            }
        });
        held.WaitOne();
        Volatile.Write(ref isLocking, true);
        long locked = Planted.Locking();
        holder.Join();
        return locked;
    }

    // The runtime may answer such a request with a blocking collection.
    static void CollectInBackground()
    {
        var patience = Stopwatch.StartNew();
        while (GC.GetGCMemoryInfo(GCKind.Background).Index == 0 && patience.Elapsed.Seconds < 20)
        {
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
            Thread.Sleep(10);
        }
    }

    static string Collect()
    {
        Node heap = null;
        for (int i = 0; i < 1_000_000; i++)
            heap = new Node { Next = heap };
        using ManualResetEvent dozing = new(false), alarm = new(false);
        Thread dozer = Start(() => Planted.Dozing(dozing, alarm));
        dozing.WaitOne();
        while (dozer.ThreadState != System.Threading.ThreadState.WaitSleepJoin)
            Thread.Yield();
        Thread computer = Start(Planted.Computing);
        while (!Planted.IsBusy)
            Thread.Yield();
        TimeSpan before = GC.GetTotalPauseDuration();
        long collected = Planted.Collecting();
        long paused = (GC.GetTotalPauseDuration() - before).Ticks * 100;
        Planted.IsOver = true;
        computer.Join();
        // The dozer must not wake into a collection.
        alarm.Set();
        dozer.Join();
        CollectInBackground();
        GC.KeepAlive(heap);
        return $"Collecting {collected} Paused {paused}";
    }

    static void Main()
    {
        Console.WriteLine("waiting");
        if (Console.ReadLine() == null)
            return;
        Console.WriteLine($"Spinning {Planted.Spinning()} Sleeping {Planted.Sleeping()} " +
                          $"Locking {Contend()} {Collect()} Compiling {Planted.Compiling()} " +
                          $"mode {GCSettings.LatencyMode}");
        Console.ReadLine();
    }
}
