#nullable enable
using System;
using System.Text;

namespace Edgeroom
{
    /// <summary>
    /// Reads the binary sections of a frame, and throws <c>bad_frame</c> rather than pass their end. It is reused.
    /// </summary>
    internal sealed class ByteReader
    {
        private static readonly UTF8Encoding StrictUtf8 = new UTF8Encoding(false, throwOnInvalidBytes: true);

        private byte[] buffer = Array.Empty<byte>();
        private int offset;
        private int end;

        public int Remaining => end - offset;

        public ByteReader Open(ArraySegment<byte> bytes)
        {
            buffer = bytes.Array ?? Array.Empty<byte>();
            offset = bytes.Offset;
            end = offset + bytes.Count;
            return this;
        }

        public byte U8() => offset < end ? buffer[offset++] : throw EndsEarly();

        public ulong BigEndian(int bytes)
        {
            ulong value = 0;
            for (var i = 0; i < bytes; i++) value = value << 8 | U8();
            return value;
        }

        public ulong LittleEndian(int bytes)
        {
            ulong value = 0;
            for (var i = 0; i < bytes; i++) value |= (ulong)U8() << 8 * i;
            return value;
        }

        public double Float64() => BitConverter.Int64BitsToDouble((long)LittleEndian(8));

        public long Varint()
        {
            var value = Leb128();
            return value <= Limits.SafeInteger ? value : throw TooLong();
        }

        public long Zigzag() => FromZigzag(Leb128());

        public static long FromZigzag(long zigzag) => (zigzag >> 1) ^ -(zigzag & 1);

        /// <summary>A view, not a copy.</summary>
        public ArraySegment<byte> Take(long count)
        {
            if (count > Remaining) throw EndsEarly();
            offset += (int)count;
            return new ArraySegment<byte>(buffer, offset - (int)count, (int)count);
        }

        public ArraySegment<byte> Sized() => Take(Varint());

        public string Text(long byteCount)
        {
            var bytes = Take(byteCount);
            try
            {
                return StrictUtf8.GetString(buffer, bytes.Offset, bytes.Count);
            }
            catch (ArgumentException)
            {
                throw Plain.Damaged("Text is not valid UTF-8.");
            }
        }

        private long Leb128()
        {
            long value = 0;
            for (var shift = 0; shift < 56; shift += 7)
            {
                var next = U8();
                value |= (long)(next & 0x7f) << shift;
                if (next < 0x80) return value;
            }
            throw TooLong();
        }

        private static RoomException EndsEarly() => Plain.Damaged("The data ends too early.");

        private static RoomException TooLong() => Plain.Damaged("An integer is too long.");
    }
}
