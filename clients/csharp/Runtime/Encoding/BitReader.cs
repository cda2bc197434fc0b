#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>Reads the gamma codes of a motion section, lowest bit first.</summary>
    internal ref struct BitReader
    {
        private const int MostZeros = 54;

        private readonly ReadOnlySpan<byte> bytes;
        private int position;

        public BitReader(ReadOnlySpan<byte> bytes)
        {
            this.bytes = bytes;
            position = 0;
        }

        /// <summary>Whether only the zeros that fill the last byte are left. Every code has a one.</summary>
        public bool IsAtEnd
        {
            get
            {
                var left = 8 * bytes.Length - position;
                return left == 0 || (left < 8 && bytes[position >> 3] >> (position & 7) == 0);
            }
        }

        public long Gamma()
        {
            var zeros = 0;
            while (Bit() == 0)
            {
                if (++zeros > MostZeros) throw Plain.Damaged("A number is too long.");
            }
            var number = 1L << zeros;
            for (var digit = 0; digit < zeros; digit++) number |= Bit() << digit;
            return number;
        }

        private long Bit()
        {
            if (position >> 3 >= bytes.Length) throw Plain.Damaged("The bits end too early.");
            return bytes[position >> 3] >> (position++ & 7) & 1;
        }
    }
}
