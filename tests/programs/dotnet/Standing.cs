// Threads that stand still in many kinds of code. Each prints "THREAD FILE:LINE..." for the methods
// above Stand, from System.Diagnostics.StackTrace. Then it prints "ready", and reads its input.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

static unsafe class Sorting
{
    [DllImport("libc")]
    static extern void qsort(int* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);

    [UnmanagedCallersOnly]
    static int Compare(int* a, int* b)
    {
        Standing.Stand();
        return *a - *b;
    }

    public static void Sort()
    {
        int* items = stackalloc int[2];
        qsort(items, 2, sizeof(int), &Compare);
        GC.KeepAlive(null);
    }
}

class Box<T>
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Open<U>(Func<int> inside)
    {
        int depth = typeof(T).Name.Length + typeof(U).Name.Length;
        return depth + inside();
    }
}

static class Standing
{
    static readonly SemaphoreSlim arrived = new(0);

    static bool HasIl(StackFrame frame) =>
        frame.GetMethod() is { DeclaringType: not null } method && method.GetMethodBody() != null;

    static string Place(StackFrame frame) => frame.GetFileLineNumber() == 0
        ? $"IL_{frame.GetILOffset()}"
        : $"{Path.GetFileName(frame.GetFileName())}:{frame.GetFileLineNumber()}";

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Stand()
    {
        IEnumerable<string> places = new StackTrace(1, true).GetFrames().Where(HasIl).Select(Place);
        Console.WriteLine($"{Thread.CurrentThread.Name} {string.Join(' ', places)}");
        arrived.Release();
        Thread.Sleep(Timeout.Infinite);
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Recurse(int depth)
    {
        if (depth == 0)
            return Stand() + 1;
        return Recurse(depth - 1) ^ depth;
    }

    static void Loop()
    {
        for (int i = 0; i < 1_000_000; i++)
        {
            if (i == 900_000)
                Stand();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Step(bool stands)
    {
        int steps = Environment.TickCount;
        if (stands)
            steps += Stand();
        return steps;
    }

    static void Heat()
    {
        for (int round = 0; round < 8; round++)
        {
            for (int i = 0; i < 100; i++)
                Step(false);
            Thread.Sleep(40);
        }
        Step(true);
    }

    static void Finish()
    {
        try
        {
            GC.KeepAlive(Environment.TickCount);
        }
        finally
        {
            Stand();
        }
    }

    static IEnumerable<int> Yield()
    {
        yield return 1;
        yield return Stand();
    }

    static async Task Resume(Task first)
    {
        await first;
        Stand();
    }

    static void Complete()
    {
        TaskCompletionSource source = new();
        Task resumed = Resume(source.Task);
        source.SetResult();
        resumed.Wait();
    }

    static void Start(string name, ThreadStart run)
    {
        new Thread(run) { Name = name, IsBackground = true }.Start();
        arrived.Wait();
    }

    static void StartAll()
    {
        Start("recursive", () => Recurse(3));
        Start("replaced", Loop);
        Start("hot", Heat);
        Start("generic", () => new Box<string>().Open<int>(() => new Box<long>().Open<object>(Stand)));
        Start("finally", Finish);
        Start("framework", () => Yield().Select(item => item + 1).ToList());
        Start("async", Complete);
        Start("mixed", Sorting.Sort);
    }

    // The argument is "late" to wait for a line first, or a number of threads.
    static void Main(string[] words)
    {
        if (words is ["late"])
        {
            Console.WriteLine("waiting");
            Console.ReadLine();
        }
        if (words is [string word] && int.TryParse(word, out int count))
        {
            while (count-- > 0)
                Start("recursive", () => Recurse(10));
        }
        else
        {
            StartAll();
        }
        Console.WriteLine("ready");
        Console.In.ReadToEnd();
    }
}
