#nullable enable
using System;
using System.Buffers.Text;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Twinstep.Internal
{
    /// <summary>A buffer that grows, for replies in JSON and values in MessagePack.</summary>
    internal sealed class Bytes
    {
        /// <summary>Throws at an unpaired surrogate, where the default would hide a difference.</summary>
        public static readonly UTF8Encoding Utf8 = new(false, true);

        private byte[] buffer = new byte[256];

        public int Length { get; private set; }

        public ArraySegment<byte> Written => new(buffer, 0, Length);

        public Bytes Clear()
        {
            Length = 0;
            return this;
        }

        /// <summary>Adds bytes for the caller to fill.</summary>
        public ArraySegment<byte> Extend(int count)
        {
            int needed = checked(Length + count);
            if (needed > buffer.Length) Array.Resize(ref buffer, Math.Max(needed, buffer.Length * 2));
            Length = needed;
            return new(buffer, needed - count, count);
        }

        public Bytes Add(ReadOnlySpan<byte> bytes)
        {
            bytes.CopyTo(Extend(bytes.Length));
            return this;
        }

        public Bytes Add(string text)
        {
            Utf8.GetBytes(text, Extend(Utf8.GetByteCount(text)));
            return this;
        }

        public Bytes AddBase64String(ReadOnlySpan<byte> bytes)
        {
            Add("\"");
            Base64.EncodeToUtf8(bytes, Extend(Base64.GetMaxEncodedToUtf8Length(bytes.Length)), out _, out _);
            return Add("\"");
        }

        public Bytes AddString(string text)
        {
            var json = new StringBuilder("\"");
            foreach (char c in text ?? throw new ArgumentException("a name, choice or line of output is null"))
            {
                if (c < ' ') json.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                else json.Append(c is '"' or '\\' ? "\\" : "").Append(c);
            }
            return Add(json.Append('"').ToString());
        }

        public Bytes AddStrings(IEnumerable<string> texts)
        {
            Add("[");
            foreach (string text in texts) StartElement().AddString(text);
            return Add("]");
        }

        /// <summary>Adds a comma, unless a list has just begun.</summary>
        public Bytes StartElement() => Length == 0 || buffer[Length - 1] == '[' ? this : Add(",");
    }
}
