// One thread that never waits in the runtime. Each line of input names its next loop, which it echoes
// once it is under way. The runtime holds a thread in different ways in them.
using System;
using System.Diagnostics;
using System.IO.Compression;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Spinning
{
    static readonly object[] source = new object[5000], target = new object[5000];
    static volatile string wanted, running;
    static volatile object kept;
    static long sum;

    [DllImport("libc")]
    static extern int pthread_spin_init(int* spinlock, int isShared);

    [DllImport("libc")]
    static extern int pthread_spin_lock(int* spinlock);

    [DllImport("libc")]
    static extern int usleep(uint microseconds);

    [DllImport("foreign")]
    static extern void call_back_from_own_thread(delegate* unmanaged<void> function);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Mix(long value) => value * 31 / 7 % 1_000_003 / 3 + 13;

    static void Store()
    {
        while (wanted == "Store") running = "Store";
    }

    static void Call()
    {
        for (; wanted == "Call"; running = "Call") sum = Mix(Mix(sum));
    }

    static void Poll()
    {
        for (; wanted == "Poll"; running = "Poll") sum = Stopwatch.GetTimestamp();
    }

    static void Copy()
    {
        for (; wanted == "Copy"; running = "Copy") Array.Copy(source, target, source.Length);
    }

    static void Allocate()
    {
        for (; wanted == "Allocate"; running = "Allocate") kept = new int[4];
    }

    static void Nap()
    {
        for (; wanted == "Nap"; running = "Nap") usleep(1000);
    }

    [UnmanagedCallersOnly]
    static void Answer() => running = "Delegate";

    // These three never return.
    static void Delegate() => call_back_from_own_thread(&Answer);

    static void Compress()
    {
        byte[] plain = new byte[8_000_000], packed = new byte[2 * plain.Length];
        new Random(1).NextBytes(plain);
        for (running = "Compress"; ;) BrotliEncoder.TryCompress(plain, packed, out _, quality: 11, window: 22);
    }

    static void StayNative()
    {
        int spinlock;
        pthread_spin_init(&spinlock, 0);
        for (; ; running = "StayNative") pthread_spin_lock(&spinlock);
    }

    static void Run()
    {
        for (; ; )
        {
            Action loop = wanted switch
            {
                "Store" => Store,
                "Call" => Call,
                "Poll" => Poll,
                "Copy" => Copy,
                "Allocate" => Allocate,
                "Nap" => Nap,
                "Delegate" => Delegate,
                "Compress" => Compress,
                "StayNative" => StayNative,
                _ => null,
            };
            loop?.Invoke();
        }
    }

    static void Main()
    {
        new Thread(Run) { Name = "spinning", IsBackground = true }.Start();
        while (Console.ReadLine() is string line)
        {
            wanted = line;
            SpinWait.SpinUntil(() => running == line);
            Console.WriteLine(line);
        }
    }
}
