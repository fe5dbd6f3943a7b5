using System;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Threading.Tasks;
using Twinstep;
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
        foreach (object bag in new object[] { new Bag(), new Shop(), new Counts(), new Party() })
        {
            Refuses(() => new Packer().Pack(new { bag }), $"variable bag: {bag.GetType()} has the field Gold");
        }
        Packs(new Names { "a" }, "91a161");
        Refuses(() => EngineServer.ForGame(new Later(), "later", "later/1"), "Choose must not be async");
        Refuses(() => EngineServer.ForGame(new Undeclared(), "saves", "saves/1"), "implements ISaveable");
        Marks.On = true;
        Require(Marks.Mark("money", 1m) == 1m, "a mark returns even a value that it cannot pack");
        Marks.On = false;

        Packs(Read<Hero>("{\"hp\":3}"), "82a2487003a17802");
        Packs(Read<List<DayOfWeek?>>("[\"friday\",1,null]"), "930501c0");
        Packs(Read<Dictionary<string, float[]>>("{\"a\":[1]}"), "81a161d6090000803f");
        Refuses(() => Read<Hero>("{\"mana\":3}"), "no field");
        Refuses(() => Read<Hero>("{\"hp\":3,\"HP\":4}"), "one field for two");
        Packs(Read<Size[]>("[\"Mb\",\"MB\",255]"), "930001ccff");
        Refuses<OverflowException>(() => Read<Size>("256"), "");
        Refuses(() => Read<int>("1.5"), "does not fit");
        Refuses(() => Read<int>("null"), "does not fit");

        Packs(JsonReader.Parse("[-0.0,1e999]"), "92cb8000000000000000cb7ff0000000000000");
        Require(JsonReader.Parse("9007199254740993.0") is 9007199254740992.0, "a tie rounds to even");
        Require(JsonReader.Parse("9007199254740993.01") is 9007199254740994.0, "above a tie rounds up");
        // Either side of half the least double, and of the greatest plus half a unit.
        Packs(JsonReader.Parse("[2.4703282292062327e-324,2.4703282292062328e-324,-1e-99999999999]"), "93cb0000000000000000cb0000000000000001cb8000000000000000");
        Packs(JsonReader.Parse("[1.7976931348623158e308,1.7976931348623159e308,0e999]"), "93cb7fefffffffffffffcb7ff0000000000000cb0000000000000000");
        for (int power = -1074; power < 972; power++)
        {
            // A significand of 53 bits times a power of two, spelled in full: 2^-n is 5^n / 10^n.
            long significand = (1L << 52) | (long)(BigInteger.ModPow(3, power + 2000, 1L << 52));
            BigInteger digits = significand * BigInteger.Pow(power < 0 ? 5 : 2, Math.Abs(power));
            string text = FormattableString.Invariant($"{digits}e{Math.Min(power, 0)}");
            Require(BitConverter.DoubleToInt64Bits(Decimals.Parse(text)) == ((power + 1074L) << 52) + significand, text);
        }
    }

    private static object? Read<T>(string json) => Inputs.Read(JsonReader.Parse(json), typeof(T));

    private static void Packs(object? value, string expected)
    {
        string hex = string.Concat(new Packer().Pack(value).Select(b => b.ToString("x2", CultureInfo.InvariantCulture)));
        Require(hex == expected, $"{value} is packed as {hex}, not {expected}");
    }

    private static void Refuses(Action action, string words) => Refuses<ArgumentException>(action, words);

    private static void Refuses<TError>(Action action, string words) where TError : Exception
    {
        try
        {
            action();
        }
        catch (TError error) when (error.Message.Contains(words, StringComparison.Ordinal))
        {
            return;
        }
        Require(false, $"no error with {words}");
    }

    private static void Require(bool holds, string message)
    {
        if (!holds) throw new InvalidOperationException(message);
    }

    private enum Size : byte { Mb, MB }

    private sealed class Names : List<string> { }

    private sealed class Bag : List<string> { public int Gold { get; set; } }

    private sealed class Counts : List<int> { public int[]? Gold { get; set; } }

    private sealed class Shop : Dictionary<string, int> { public int Gold { get; set; } }

    private sealed class Party : Collection<Hero> { public int Gold { get; set; } }

    private class Later : IGame<string>
    {
        public void Load(string program) { }

        public void Reset(int seed) { }

        public Observation Observe() => new();

        public async void Choose(string choice) => await Task.Yield();
    }

    private sealed class Undeclared : Later
    {
        private object state = 0;

        public object Save() => state;

        public void Restore(object saved) => state = saved;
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
