#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Twinstep.Internal
{
    /// <summary>Reads JSON as null, bool, long, ulong, double, string, List and Dictionary.</summary>
    internal sealed class JsonReader
    {
        private static readonly char[] QuoteOrEscape = { '"', '\\' };
        private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
        private readonly string text;
        private int at;

        private JsonReader(string text) => this.text = text;

        public static object? Parse(string text)
        {
            var reader = new JsonReader(text);
            object? value = reader.ReadValue();
            reader.SkipSpace();
            reader.Require(reader.at == text.Length);
            return value;
        }

        private void Require(bool valid)
        {
            if (!valid) throw new FormatException(FormattableString.Invariant($"invalid JSON at character {at}"));
        }

        private void SkipSpace()
        {
            while (at < text.Length && text[at] <= ' ') at++;
        }

        private bool Accept(string token)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, at, token, 0, token.Length) != 0) return false;
            at += token.Length;
            return true;
        }

        private object? ReadValue()
        {
            if (Accept("\"")) return ReadString();
            if (Accept("["))
            {
                var list = new List<object?>();
                while (!Accept("]"))
                {
                    Require(list.Count == 0 || Accept(","));
                    list.Add(ReadValue());
                }
                return list;
            }
            if (Accept("{"))
            {
                var map = new Dictionary<string, object?>();
                while (!Accept("}"))
                {
                    Require((map.Count == 0 || Accept(",")) && Accept("\""));
                    string key = ReadString();
                    Require(Accept(":"));
                    map[key] = ReadValue();
                }
                return map;
            }
            if (Accept("null")) return null;
            if (Accept("true")) return true;
            if (Accept("false")) return false;
            return ReadNumber();
        }

        private string ReadString()
        {
            var result = new StringBuilder();
            while (true)
            {
                int end = text.IndexOfAny(QuoteOrEscape, at);
                Require(end >= 0);
                result.Append(text, at, end - at);
                at = end + 1;
                if (text[end] == '"') return result.ToString();
                Require(at < text.Length);
                char escape = text[at++];
                if (escape == 'u')
                {
                    result.Append((char)ushort.Parse(text.AsSpan(at, 4), NumberStyles.AllowHexSpecifier, Invariant));
                    at += 4;
                }
                else
                {
                    int index = "\"\\/bfnrt".IndexOf(escape, StringComparison.Ordinal);
                    Require(index >= 0);
                    result.Append("\"\\/\b\f\n\r\t"[index]);
                }
            }
        }

        private object ReadNumber()
        {
            int start = at;
            while (at < text.Length && text[at] is (>= '0' and <= '9') or '+' or '-' or '.' or 'e' or 'E') at++;
            Require(at > start);
            string number = text[start..at];
            if (long.TryParse(number, NumberStyles.AllowLeadingSign, Invariant, out long whole)) return whole;
            if (ulong.TryParse(number, NumberStyles.None, Invariant, out ulong natural)) return natural;
            return Decimals.Parse(number);
        }
    }
}
