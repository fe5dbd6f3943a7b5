#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Twinstep.Internal
{
    /// <summary>Plain functions as a game, in which each choice is [name, arguments].</summary>
    internal sealed class Functions : IGame<List<object?>>
    {
        private readonly IReadOnlyDictionary<string, Delegate> byName;
        private Dictionary<string, object?> vars = new();

        public Functions(IReadOnlyDictionary<string, Delegate> byName) => this.byName = byName;

        public void Load(string program) { }

        public void Reset(int seed) => vars = new();

        public Observation Observe() => new() { Vars = vars };

        public void Choose(List<object?> choice)
        {
            var (name, given) = ((string)choice[0]!, (List<object?>)choice[1]!);
            if (!byName.TryGetValue(name, out Delegate? function)) throw new ArgumentException($"no function {name}");
            // Arguments that do not fit are the adapter's error, and must not pass for a throw.
            ParameterInfo[] parameters = function.GetType().GetMethod("Invoke")!.GetParameters();
            if (given.Count != parameters.Length) throw new ArgumentException($"wrong number of arguments for {name}");
            object?[] arguments = given.Select((value, i) => Inputs.Read(value, parameters[i].ParameterType)).ToArray();
            try
            {
                vars = new() { ["result"] = function.DynamicInvoke(arguments) };
            }
            catch (TargetInvocationException thrown)
            {
                Exception cause = thrown.InnerException ?? thrown;
                Marks.Mark("twinstep.thrown", $"{cause.GetType().Name}: {cause.Message}");
                vars = new() { ["threw"] = true };
            }
        }
    }
}
