using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using Twinstep.Internal;

// What the kit game cannot reach: C#'s own types. The expected bytes follow from MessagePack's spec.
internal static class Tests
{
    public static void Run()
    {
        Packs(new Hero(), "82a24870ffa17802"); // {"Hp": -1, "x": 2}
        Packs((1, 'a', DayOfWeek.Tuesday), "9301a16102");
        Packs(new Vector2(0, -2), "82a158cb0000000000000000a159cbc000000000000000");
        Packs(new List<int> { -2 }, "d605feffffff");
        Packs(new[] { DayOfWeek.Monday }, "9101");
        Packs(new BigInteger(-1), "ff");
        Packs(Array.CreateInstance(typeof(bool), 2, 1), "9291c291c2");

        var cycle = new List<object>();
        cycle.Add(cycle);
        object[] refused = { cycle, new HashSet<int>(), new Random(), new object(), new Fixed(), 1m, "\ud800", new Dictionary<int, int> { [1] = 1 } };
        foreach (object bad in refused) Refuses(() => new Packer().Pack(new { bad }), "variable bad: ");

        Packs(Read<Hero>("{\"hp\":3}"), "82a2487003a17802");
        Packs(Read<List<DayOfWeek?>>("[\"friday\",1,null]"), "930501c0");
        Packs(Read<Dictionary<string, float[]>>("{\"a\":[1]}"), "81a161d6090000803f");
        Refuses(() => Read<Hero>("{\"mana\":3}"), "no field");
        Refuses(() => Read<int>("1.5"), "does not fit");
        Refuses(() => Read<int>("null"), "does not fit");

        Packs(JsonReader.Parse("[-0.0,1e999]"), "92cb8000000000000000cb7ff0000000000000");
        Require(JsonReader.Parse("9007199254740993.0") is 9007199254740992.0, "a tie rounds to even");
        Require(JsonReader.Parse("9007199254740993.01") is 9007199254740994.0, "above a tie rounds up");
    }

    private static object? Read<T>(string json) => Inputs.Read(JsonReader.Parse(json), typeof(T));

    private static void Packs(object? value, string expected)
    {
        string hex = string.Concat(new Packer().Pack(value).Select(b => b.ToString("x2", CultureInfo.InvariantCulture)));
        Require(hex == expected, $"{value} is packed as {hex}, not {expected}");
    }

    private static void Refuses(Action action, string words)
    {
        try
        {
            action();
        }
        catch (ArgumentException error) when (error.Message.Contains(words, StringComparison.Ordinal))
        {
            return;
        }
        Require(false, $"no error with {words}");
    }

    private static void Require(bool holds, string message)
    {
        if (!holds) throw new InvalidOperationException(message);
    }

    private unsafe struct Fixed
    {
        public fixed int Cells[2];
    }

    private class Entity
    {
        private readonly int x = 2;

        public override string ToString() => $"at {x}";
    }

    private sealed class Hero : Entity
    {
        public int Hp { get; set; } = -1;
    }
}
