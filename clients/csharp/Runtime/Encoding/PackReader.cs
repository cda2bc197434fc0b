#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// Reads one MessagePack message, part by part or as plain values. It refuses extension types. It is reused.
    /// </summary>
    internal sealed class PackReader
    {
        private const byte Nil = 0xc0;

        private readonly ByteReader bytes = new ByteReader();

        // Every item takes a byte, so all the lists of a message cannot claim more items than it has bytes.
        private long itemsLeft;

        public bool IsAtEnd => bytes.Remaining == 0;

        public void Open(ArraySegment<byte> message)
        {
            bytes.Open(message);
            itemsLeft = message.Count;
        }

        public int ListLength() => ListLength(bytes.U8()) ?? throw Plain.Damaged("A message is not a list.");

        /// <summary>Unlike <see cref="Value"/>, it boxes nothing.</summary>
        public long Count() => Plain.Count(Number(bytes.U8()) ?? double.NaN);

        /// <summary>A view of the message. It has no array if the part is nil.</summary>
        public ArraySegment<byte> BinaryOrNil()
        {
            var head = bytes.U8();
            return head == Nil ? default : Binary(head) ?? throw Plain.Damaged("A section is not binary.");
        }

        public object? Value(int depth = 0)
        {
            if (depth > Limits.Nesting) throw Plain.Damaged("A message is nested too deeply.");
            var head = bytes.U8();
            if (head == Nil) return null;
            if (head is 0xc2 or 0xc3) return head == 0xc3;
            if (Number(head) is { } number) return number;
            if (head is >= 0xa0 and <= 0xbf) return bytes.Text(head & 31);
            if (head is >= 0xd9 and <= 0xdb) return bytes.Text(Length(head - 0xd9));
            if (Binary(head) is { } binary) return binary.AsSpan().ToArray();
            if (ListLength(head) is { } length) return Items(length, depth + 1);
            if (head is >= 0x80 and <= 0x8f) return Members(head & 15, depth + 1);
            if (head is 0xde or 0xdf) return Members(Length(head - 0xdd), depth + 1);
            throw Plain.Damaged("A message has an extension type.");
        }

        private object?[] Items(int length, int depth)
        {
            var items = new object?[length];
            for (var i = 0; i < length; i++) items[i] = Value(depth);
            return items;
        }

        private Dictionary<string, object?> Members(long count, int depth)
        {
            var members = new Dictionary<string, object?>();
            for (; count > 0; count--) members[Plain.Text(Value(depth))] = Value(depth);
            return members;
        }

        private double? Number(byte head) => head switch
        {
            <= 0x7f => head,
            >= 0xe0 => (sbyte)head,
            0xca => BitConverter.Int32BitsToSingle((int)bytes.BigEndian(4)),
            0xcb => BitConverter.Int64BitsToDouble((long)bytes.BigEndian(8)),
            >= 0xcc and <= 0xcf => bytes.BigEndian(1 << (head - 0xcc)),
            0xd0 => (sbyte)bytes.U8(),
            0xd1 => (short)bytes.BigEndian(2),
            0xd2 => (int)bytes.BigEndian(4),
            0xd3 => (long)bytes.BigEndian(8),
            _ => null,
        };

        private ArraySegment<byte>? Binary(byte head)
        {
            if (head is < 0xc4 or > 0xc6) return null;
            return bytes.Take(Length(head - 0xc4));
        }

        private int? ListLength(byte head)
        {
            if (head is not (>= 0x90 and <= 0x9f or 0xdc or 0xdd)) return null;
            var length = head <= 0x9f ? head & 15 : Length(head - 0xdb);
            itemsLeft -= length;
            return itemsLeft >= 0 ? (int)length : throw Plain.Damaged("A list is longer than its message.");
        }

        private long Length(int log2Bytes) => (long)bytes.BigEndian(1 << log2Bytes);
    }
}
