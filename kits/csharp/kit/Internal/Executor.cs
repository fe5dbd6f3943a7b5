#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Twinstep.Internal
{
    internal interface IExecutor
    {
        void Load(string program);

        /// <summary>Carries out one instruction, and adds its answer, if it has one, to the reply.</summary>
        void CarryOut(List<object?> instruction, Bytes reply);
    }

    internal sealed class Executor<TChoice> : IExecutor
    {
        private readonly IGame<TChoice> game;
        private readonly bool listsChoices;
        private readonly Packer packer = new();
        private readonly Dictionary<long, object> saves = new();
        private (string[] Offered, bool Ended)? last;
        private bool stopped;

        public Executor(IGame<TChoice> game, bool listsChoices)
        {
            (this.game, this.listsChoices) = (game, listsChoices);
            MethodInfo[] methods = (game ?? throw new ArgumentNullException(nameof(game))).GetType().GetMethods(BindingFlags.Instance | BindingFlags.Public);
            if (game is not ISaveable && methods.Any(m => m.Name == "Save") && methods.Any(m => m.Name == "Restore"))
            {
                throw new ArgumentException("the game has Save and Restore, but they go untested unless it implements ISaveable");
            }
            foreach (MethodInfo method in methods)
            {
                // Nothing can wait for an async void method, so its step would be observed half done.
                bool isStep = method.Name is "Load" or "Reset" or "Choose" or "Restore" && method.ReturnType == typeof(void);
                if (isStep && method.IsDefined(typeof(AsyncStateMachineAttribute))) throw new ArgumentException($"{method.Name} must not be async");
            }
        }

        private ISaveable Saveable => game as ISaveable ?? throw new NotSupportedException("the game is not ISaveable");

        public void Load(string program) => game.Load(program);

        public void CarryOut(List<object?> instruction, Bytes reply)
        {
            long Number() => (long)instruction[1]!;

            switch ((string)instruction[0]!)
            {
                case "resume":
                    stopped = false;
                    Marks.Clear();
                    break;
                case "observe" or "export" when stopped:
                    reply.StartElement().Add("null");
                    break;
                case var _ when stopped:
                    break;
                case "reset":
                    last = null;
                    Reset(instruction[1] is string digits ? JsonReader.Parse(digits)! : Number());
                    break;
                case "observe":
                    Observe(reply.StartElement());
                    break;
                case "take":
                    Take((string)instruction[1]!);
                    break;
                case "pick":
                    string[] offered = last?.Offered ?? throw new ArgumentException("pick must follow observe");
                    if (offered.Length == 0) stopped = true;
                    else Take(offered[Number() % offered.Length]);
                    break;
                case "save":
                    saves[Number()] = Saveable.Save();
                    break;
                case "restore":
                    last = null;
                    Saveable.Restore(saves[Number()]);
                    break;
                case "export":
                    Export(saves[Number()], reply.StartElement());
                    break;
                case "import":
                    saves[Number()] = instruction[2] is List<object?> bytes
                        ? Convert.FromBase64String((string)bytes[0]!)
                        : instruction[2]!;
                    break;
                default:
                    throw new ArgumentException($"unknown instruction {instruction[0]}");
            }
        }

        // Bytes go in a list, so that import can tell them from text.
        private static void Export(object saved, Bytes reply)
        {
            reply.Add("{\"save\":");
            if (saved is string text) reply.AddString(text);
            else if (saved is byte[] bytes) reply.Add("[").AddBase64String(bytes).Add("]");
            else reply.Add("null");
            reply.Add("}");
        }

        private void Reset(object seed)
        {
            if (seed is long narrow and >= int.MinValue and <= int.MaxValue) game.Reset((int)narrow);
            else if (seed is long signed && game is ISeeded<long> takesSigned) takesSigned.Reset(signed);
            else if (seed is ulong or >= 0L && game is ISeeded<ulong> takesUnsigned) takesUnsigned.Reset(Convert.ToUInt64(seed, null));
            else throw new ArgumentException(FormattableString.Invariant($"the seed {seed} does not fit an int; implement ISeeded<{(seed is long ? "long" : "ulong")}>"));
        }

        private void Take(string choice)
        {
            stopped = last is var (offered, ended) && (listsChoices ? Array.IndexOf(offered, choice) < 0 : ended);
            if (stopped) return;
            last = null;
            game.Choose((TChoice)(listsChoices ? choice : Inputs.Read(JsonReader.Parse(choice), typeof(TChoice)))!);
        }

        private void Observe(Bytes reply)
        {
            Observation seen = game.Observe();
            ArraySegment<byte> vars = packer.Pack(seen.Vars ?? new { });
            if (!Packer.IsMap(vars)) throw new ArgumentException("Vars must be a dictionary, or an object with fields");
            bool ended = !string.IsNullOrEmpty(seen.Ending);
            string[] offered = listsChoices && !ended && seen.Offered != null ? seen.Offered.ToArray() : Array.Empty<string>();
            reply.Add("{\"vars\":").AddBase64String(vars);
            if (seen.At != null) reply.Add(",\"at\":").AddString(seen.At);
            if (offered.Length > 0) reply.Add(",\"offered\":").AddStrings(offered);
            if (seen.Output != null) reply.Add(",\"output\":").AddStrings(seen.Output);
            if (ended) reply.Add(",\"ending\":").AddString(seen.Ending!);
            if (Marks.On) Marks.MoveTo(reply.Add(",\"marks\":"));
            reply.Add("}");
            last = (offered, ended);
        }
    }
}
