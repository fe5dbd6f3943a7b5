#nullable enable
using System.Collections.Generic;

namespace Twinstep
{
    /// <summary>What an adapter implements. A <see cref="EngineServer"/> speaks the protocol for it.</summary>
    /// <typeparam name="TChoice">
    /// string for listed choices, int for a mask of buttons, or the type of a structured input.
    /// </typeparam>
    public interface IGame<in TChoice>
    {
        /// <summary>Reads the text of a program.</summary>
        void Load(string program);

        /// <summary>Goes to the initial state.</summary>
        void Reset(int seed);

        /// <summary>Describes the current state, without changing it.</summary>
        Observation Observe();

        /// <summary>Takes one step.</summary>
        void Choose(TChoice choice);
    }

    /// <summary>A game that also implements this takes the recorded seeds that do not fit an int.</summary>
    /// <typeparam name="TSeed">long or ulong.</typeparam>
    public interface ISeeded<in TSeed>
    {
        /// <summary>Goes to the initial state.</summary>
        void Reset(TSeed seed);
    }

    /// <summary>A game that also implements this has its saves tested.</summary>
    public interface ISaveable
    {
        /// <summary>Any object will do, but only a string or a byte[] can go to another process.</summary>
        object Save();

        /// <summary>Goes back to what <see cref="Save"/> returned.</summary>
        void Restore(object saved);
    }

    /// <summary>What is compared after each step. Every member is optional.</summary>
    public sealed class Observation
    {
        /// <summary>A dictionary with string keys, or an object such as <c>new { x, y }</c>.</summary>
        public object? Vars { get; set; }

        /// <summary>The name of the place.</summary>
        public string? At { get; set; }

        /// <summary>The ids of the choices on offer.</summary>
        public IReadOnlyList<string>? Offered { get; set; }

        /// <summary>What the last choice produced.</summary>
        public IReadOnlyList<string>? Output { get; set; }

        /// <summary>Null or empty until the game has ended.</summary>
        public string? Ending { get; set; }
    }
}
