#nullable enable
using System;
using System.Globalization;
using System.Numerics;

namespace Twinstep.Internal
{
    /// <summary>Reads a decimal number as the nearest double. Mono's parser, and so Unity's, may be one unit off.</summary>
    internal static class Decimals
    {
        private const int FractionBits = 52;
        private const int LeastPower = -1074;
        private const long InfinityBits = 0x7ffL << FractionBits;

        /// <summary>Beyond this power of ten, every number is infinite or zero.</summary>
        private const int DecimalRange = 400;

        public static double Parse(string number)
        {
            bool negative = number[0] == '-';
            string[] parts = (negative ? number[1..] : number).Split('e', 'E');
            BigInteger exponent = parts.Length > 1 ? BigInteger.Parse(parts[1], NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture) : 0;
            string digits = parts[0];
            int point = digits.IndexOf('.', StringComparison.Ordinal);
            if (point >= 0)
            {
                digits = digits.Remove(point, 1);
                exponent -= digits.Length - point;
            }
            int power = (int)BigInteger.Max(-DecimalRange - digits.Length, BigInteger.Min(exponent, DecimalRange));
            BigInteger whole = BigInteger.Parse(digits, NumberStyles.None, CultureInfo.InvariantCulture);
            BigInteger scale = BigInteger.Pow(10, Math.Abs(power));
            long bits = power < 0 ? NearestBits(whole, scale) : NearestBits(whole * scale, 1);
            return BitConverter.Int64BitsToDouble(negative ? bits | long.MinValue : bits);
        }

        /// <summary>The bits of the double that is nearest to a fraction. A tie goes to the even one.</summary>
        private static long NearestBits(BigInteger top, BigInteger bottom)
        {
            if (top.IsZero) return 0;
            // The power of two of the last bit. This estimate is too low, and the loop raises it.
            int power = Math.Max(LeastPower, (int)(BigInteger.Log(top, 2) - BigInteger.Log(bottom, 2)) - FractionBits - 2);
            if (power < 0) top <<= -power;
            else bottom <<= power;
            for (; top >= bottom << (FractionBits + 1); power++) bottom <<= 1;
            long significand = (long)BigInteger.DivRem(top, bottom, out BigInteger rest);
            int half = (rest * 2).CompareTo(bottom);
            if (half > 0 || (half == 0 && significand % 2 == 1)) significand++;
            // The significand's leading bit adds 1 to the exponent, so small numbers need no case of their own.
            long exponent = Math.Min(power - LeastPower, 0x7fe);
            long bits = (exponent << FractionBits) + significand;
            return bits is < 0 or > InfinityBits ? InfinityBits : bits;
        }
    }
}
