#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace Twinstep.Internal
{
    /// <summary>Writes MessagePack in the shortest encodings, since equal bytes compare fastest.</summary>
    internal sealed class Packer
    {
        private const int MaxDepth = 200;

        // In the order of their ext types, from 1.
        private static readonly Type[] ArrayTypes =
        {
            typeof(sbyte[]), typeof(byte[]), typeof(short[]), typeof(ushort[]), typeof(int[]),
            typeof(uint[]), typeof(long[]), typeof(ulong[]), typeof(float[]), typeof(double[]),
        };

        private static readonly int[] FixedExtensionSizes = { 1, 2, 4, 8, 16 };
        private readonly Bytes bytes = new();
        private string? variable;

        /// <summary>The result lasts until the next call.</summary>
        public ArraySegment<byte> Pack(object? value)
        {
            bytes.Clear();
            variable = null;
            try
            {
                Write(value, 0);
            }
            catch (ArgumentException error) when (variable != null)
            {
                throw new ArgumentException($"variable {variable}: {error.Message}");
            }
            return bytes.Written;
        }

        public static bool IsMap(ArraySegment<byte> packed) => packed[0] is (>= 0x80 and <= 0x8f) or 0xde or 0xdf;

        private void Write(object? value, int depth)
        {
            switch (value)
            {
                case null: Put(0xc0); break;
                case bool truth: Put(truth ? 0xc3 : 0xc2); break;
                case double real: Put(0xcb, BitConverter.DoubleToInt64Bits(real), 8); break;
                case float real: Put(0xcb, BitConverter.DoubleToInt64Bits(real), 8); break;
                case int or long or uint or short or ushort or sbyte or byte:
                    WriteInteger(Convert.ToInt64(value, CultureInfo.InvariantCulture));
                    break;
                case ulong natural when natural > long.MaxValue: Put(0xcf, unchecked((long)natural), 8); break;
                case ulong natural: WriteInteger((long)natural); break;
                case BigInteger wide: WriteWide(wide, depth); break;
                case Enum named: Write(Convert.ChangeType(named, named.GetTypeCode(), CultureInfo.InvariantCulture), depth); break;
                case string text: WriteString(text); break;
                case char letter: WriteString(letter.ToString()); break;
                default: WriteContainer(value, depth + 1); break;
            }
        }

        private void WriteContainer(object value, int depth)
        {
            if (depth > MaxDepth) throw new ArgumentException("a value contains itself, or is nested more than 200 deep");
            // By exact type, since the runtime takes an sbyte[] for a byte[].
            int arrayType = Array.IndexOf(ArrayTypes, value.GetType()) + 1;
            if (arrayType == 0 && value is IList or ITuple or IDictionary) Fields.RefuseExtras(value.GetType());
            switch (value)
            {
                case Array numbers when arrayType > 0:
                    if (!BitConverter.IsLittleEndian) throw new PlatformNotSupportedException("big-endian");
                    int size = Buffer.ByteLength(numbers);
                    StartExtension(arrayType, size);
                    ArraySegment<byte> space = bytes.Extend(size);
                    Buffer.BlockCopy(numbers, 0, space.Array!, space.Offset, size);
                    break;
                case List<double> reals: WriteContainer(reals.ToArray(), depth); break;
                case List<float> reals: WriteContainer(reals.ToArray(), depth); break;
                case List<int> integers: WriteContainer(integers.ToArray(), depth); break;
                case Array grid when grid.Rank > 1: WriteGrid(grid, grid.GetEnumerator(), 0, depth); break;
                case IList list:
                    StartList(list.Count);
                    foreach (object? element in list) Write(element, depth);
                    break;
                case ITuple tuple:
                    StartList(tuple.Length);
                    for (int i = 0; i < tuple.Length; i++) Write(tuple[i], depth);
                    break;
                case IDictionary map:
                    StartMap(map.Count);
                    foreach (DictionaryEntry entry in map)
                    {
                        WriteMember(entry.Key as string ?? throw new ArgumentException("a key is no string"), entry.Value, depth);
                    }
                    break;
                default:
                    var fields = Fields.Of(value.GetType());
                    StartMap(fields.Count);
                    foreach (var field in fields) WriteMember(field.Key, field.Value.GetValue(value), depth);
                    break;
            }
        }

        private void WriteGrid(Array grid, IEnumerator cells, int dimension, int depth)
        {
            StartList(grid.GetLength(dimension));
            for (int i = 0; i < grid.GetLength(dimension); i++)
            {
                if (dimension + 1 < grid.Rank) WriteGrid(grid, cells, dimension + 1, depth + 1);
                else if (cells.MoveNext()) Write(cells.Current, depth);
            }
        }

        private void WriteMember(string key, object? value, int depth)
        {
            if (depth == 1) variable = key;
            WriteString(key);
            Write(value, depth);
        }

        private void WriteInteger(long number)
        {
            switch (number)
            {
                case > uint.MaxValue: Put(0xcf, number, 8); break;
                case > ushort.MaxValue: Put(0xce, number, 4); break;
                case > byte.MaxValue: Put(0xcd, number, 2); break;
                case > sbyte.MaxValue: Put(0xcc, number, 1); break;
                case >= -32: Put((int)number & 0xff); break;
                case >= sbyte.MinValue: Put(0xd0, number, 1); break;
                case >= short.MinValue: Put(0xd1, number, 2); break;
                case >= int.MinValue: Put(0xd2, number, 4); break;
                default: Put(0xd3, number, 8); break;
            }
        }

        private void WriteWide(BigInteger number, int depth)
        {
            if (number >= long.MinValue && number <= ulong.MaxValue)
            {
                Write(number.Sign < 0 ? (long)number : (object)(ulong)number, depth);
                return;
            }
            string digits = number.ToString(CultureInfo.InvariantCulture);
            StartExtension(0, digits.Length);
            bytes.Add(digits);
        }

        private void WriteString(string text)
        {
            int size = Bytes.Utf8.GetByteCount(text);
            if (size < 32) Put(0xa0 | size);
            else if (size <= byte.MaxValue) Put(0xd9, size, 1);
            else PutSize(0xda, size);
            bytes.Add(text);
        }

        private void StartExtension(int type, int size)
        {
            int index = Array.IndexOf(FixedExtensionSizes, size);
            if (index >= 0) Put(0xd4 + index);
            else if (size <= byte.MaxValue) Put(0xc7, size, 1);
            else PutSize(0xc8, size);
            Put(type);
        }

        private void StartList(int count)
        {
            if (count < 16) Put(0x90 | count);
            else PutSize(0xdc, count);
        }

        private void StartMap(int count)
        {
            if (count < 16) Put(0x80 | count);
            else PutSize(0xde, count);
        }

        // The tag for a size of 32 bits follows the one for 16.
        private void PutSize(int tag16, int size)
        {
            if (size <= ushort.MaxValue) Put(tag16, size, 2);
            else Put(tag16 + 1, size, 4);
        }

        private void Put(int tag, long number = 0, int width = 0)
        {
            Span<byte> space = bytes.Extend(1 + width);
            space[0] = (byte)tag;
            for (int i = width; i > 0; i--, number >>= 8) space[i] = (byte)(number & 0xff);
        }
    }
}
