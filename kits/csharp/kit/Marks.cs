#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Runtime.CompilerServices;
using Twinstep.Internal;

namespace Twinstep
{
    /// <summary>Lets game code name the values on the way to its state.</summary>
    public static class Marks
    {
        private const int MaxMarks = 10_000;
        private const int MaxFrames = 5;
        private static readonly Packer Packer = new();
        private static readonly List<Bytes> Made = new();

        internal static bool On { get; set; }

        /// <summary>Returns the value. While twinstep looks for the cause of a difference, it also records it.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static T Mark<T>(
            string label,
            T value,
            [CallerFilePath] string file = "",
            [CallerLineNumber] int line = 0,
            [CallerMemberName] string method = "")
        {
            if (On) Record(label, value, Place(file ?? "", line), method);
            return value;
        }

        internal static void Clear()
        {
            lock (Made) Made.Clear();
        }

        internal static void MoveTo(Bytes reply)
        {
            lock (Made)
            {
                reply.Add("[");
                foreach (Bytes mark in Made) reply.StartElement().Add(mark.Written);
                reply.Add("]");
                Made.Clear();
            }
        }

        private static void Record(string label, object? value, string place, string method)
        {
            lock (Made)
            {
                if (Made.Count == MaxMarks) return;
                // The compiler gave the first place, since the stack lacks methods that were inlined.
                var callers = new StackTrace(true).GetFrames()
                    .SkipWhile(InKit)
                    .TakeWhile(frame => !InKit(frame))
                    .Where((frame, i) => frame.GetFileLineNumber() > 0 && !(i == 0 && frame.GetMethod()?.Name == method))
                    .Select(frame => Place(frame.GetFileName() ?? "", frame.GetFileLineNumber()))
                    .SkipWhile(caller => caller == place);
                Made.Add(new Bytes()
                    .Add("{\"label\":").AddString(label)
                    .Add(",\"value\":").AddBase64String(Packed(value))
                    .Add(",\"frames\":").AddStrings(callers.Prepend(place).Take(MaxFrames))
                    .Add("}"));
            }
        }

        // A mark must never change what the game does, so it does not throw.
        private static ArraySegment<byte> Packed(object? value)
        {
            try
            {
                return Packer.Pack(value);
            }
            catch (ArgumentException)
            {
                return Packer.Pack($"a value of type {value?.GetType()}");
            }
        }

        private static bool InKit(StackFrame frame) =>
            frame.GetMethod()?.DeclaringType?.Namespace is "Twinstep" or "Twinstep.Internal";

        private static string Place(string file, int line) =>
            $"{file}:{line.ToString(CultureInfo.InvariantCulture)}";
    }
}
