#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Edgeroom
{
    /// <summary>Writes MessagePack. It is reused.</summary>
    internal sealed class PackWriter
    {
        private readonly MemoryStream bytes = new MemoryStream();

        public static byte[] Pack(object? value) => new PackWriter().Value(value).Finish();

        /// <summary>Gives what has been written, and starts afresh.</summary>
        public byte[] Finish()
        {
            var message = bytes.ToArray();
            bytes.SetLength(0);
            return message;
        }

        public PackWriter List(int length) => length < 16 ? Head(0x90 | length) : Wide(0xdc, length);

        /// <summary>A list of items that are packed already.</summary>
        public PackWriter PackedList(List<byte[]> items)
        {
            List(items.Count);
            foreach (var item in items) Raw(item);
            return this;
        }

        public PackWriter Number(double number)
        {
            var isCount = number >= 0 && number <= uint.MaxValue && number == Math.Floor(number);
            if (!isCount) return Head(0xcb, (ulong)BitConverter.DoubleToInt64Bits(number), 8);
            return number < 0x80 ? Head((int)number) : Sized(0xcc, (long)number);
        }

        public PackWriter Value(object? value)
        {
            switch (value)
            {
                case null: return Head(0xc0);
                case bool flag: return Head(flag ? 0xc3 : 0xc2);
                case double number: return Number(number);
                case long integer: return Number(integer);
                case byte[] binary: return Sized(0xc4, binary.Length).Raw(binary);
                case string text:
                    var utf8 = Encoding.UTF8.GetBytes(text);
                    return (utf8.Length < 32 ? Head(0xa0 | utf8.Length) : Sized(0xd9, utf8.Length)).Raw(utf8);
                case object?[] items:
                    List(items.Length);
                    foreach (var item in items) Value(item);
                    return this;
                case Dictionary<string, object?> members:
                    _ = members.Count < 16 ? Head(0x80 | members.Count) : Wide(0xde, members.Count);
                    foreach (var member in members) Value(member.Key).Value(member.Value);
                    return this;
                default: throw new ArgumentException($"{value} is not a plain value.", nameof(value));
            }
        }

        // The heads for sizes of 8, 16 and 32 bits follow each other.
        private PackWriter Sized(int head8, long size) =>
            size <= byte.MaxValue ? Head(head8, (ulong)size, 1) : Wide(head8 + 1, size);

        private PackWriter Wide(int head16, long size) =>
            size <= ushort.MaxValue ? Head(head16, (ulong)size, 2) : Head(head16 + 1, (ulong)size, 4);

        private PackWriter Head(int head, ulong value = 0, int valueBytes = 0)
        {
            bytes.WriteByte((byte)head);
            for (var i = valueBytes - 1; i >= 0; i--) bytes.WriteByte((byte)(value >> 8 * i));
            return this;
        }

        private PackWriter Raw(byte[] raw)
        {
            bytes.Write(raw, 0, raw.Length);
            return this;
        }
    }
}
