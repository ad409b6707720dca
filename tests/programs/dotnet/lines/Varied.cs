// Methods whose first lines are recorded in different ways. It is read, and never run.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

interface IShape
{
    int Area();
}

record Point(int X, int Y);

partial class Varied<T>
{
    readonly int first = Environment.ProcessId;

    public int Size { get; set; }

    public static async Task<int> Async(int delay)
    {
#line 1000 "async.cs"
        await Task.Delay(delay);
#line default
        return delay;
    }

    public static IEnumerable<int> Iterator(int count)
    {
        const int Step = 2;
        try
        {
            for (int i = 0; i < count; i += Step)
                yield return i;
        }
        finally
        {
            Console.WriteLine(count);
        }
    }

    public static async IAsyncEnumerable<T> AsyncIterator(T item)
    {
        await Task.Yield();
        yield return item;
    }

    public Func<int, Task<int>> Lambdas(int captured)
    {
        int Local(int value) => value + captured + first + second;
        Func<int, int> plain = value =>
            Local(value);
        return async value => await Async(plain(value));
    }

#line hidden
    public static void AllHidden() => Console.WriteLine();

    public static void HiddenFirst()
    {
        Console.WriteLine(1);
#line 200 "/données/größe/日本語.cs"
        Console.WriteLine(2);
#line 70000 "C:\views\page.razor"
        Console.WriteLine(3);
    }

    public static void FarDown() => Console.WriteLine(
        4);
#line default
}

static class Program
{
    static void Main() => Console.WriteLine(new Varied<string>().Size);
}
