// A plain value is one as MessagePack carries it: null, bool, double, string, byte[], object?[] or a dictionary by
// string. A struct and a reference are dictionaries, and a map is an array of [key, value] pairs, which keeps its
// order. Records, MessagePack and JSON all decode to these, so checks, edits and the generated classes know only one
// form.
#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>Takes plain values from the room apart. One of another type throws <c>bad_frame</c>.</summary>
    internal static class Plain
    {
        public static RoomException Damaged(string problem) => new RoomException("bad_frame", problem);

        public static Dictionary<string, object?> Object(object? value) =>
            value as Dictionary<string, object?> ?? throw Expected("a map");

        public static object?[] List(object? value, int leastLength = 0) =>
            value is object?[] items && items.Length >= leastLength ? items : throw Expected("a list");

        public static string Text(object? value) => value as string ?? throw Expected("text");

        public static byte[] Bytes(object? value) => value as byte[] ?? throw Expected("binary");

        public static double Number(object? value) =>
            value is double number && double.IsFinite(number) ? number : throw Expected("a number");

        public static long Integer(object? value) => Integer(Number(value));

        public static long Integer(double number) =>
            number == Math.Floor(number) && Math.Abs(number) <= Limits.SafeInteger
                ? (long)number
                : throw Expected("a whole number");

        public static long Count(object? value) => Count(Number(value));

        public static long Count(double number) => number >= 0 ? Integer(number) : throw Expected("a count");

        /// <summary>Null for a key that is absent.</summary>
        public static object? At(this Dictionary<string, object?> map, string key) =>
            map.TryGetValue(key, out var value) ? value : null;

        public static bool Same(object? a, object? b) => (a, b) switch
        {
            _ when ReferenceEquals(a, b) => true,
            (byte[] left, byte[] right) => left.AsSpan().SequenceEqual(right),
            (object?[] left, object?[] right) => left.Length == right.Length && left.Zip(right, Same).All(same => same),
            (Dictionary<string, object?> left, Dictionary<string, object?> right) =>
                left.Count == right.Count && left.All(member => Same(member.Value, right.At(member.Key))),
            _ => Equals(a, b),
        };

        private static RoomException Expected(string what) =>
            Damaged($"The room sent something else where {what} belongs.");
    }
}
