#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// Reads a field's value from a record, whole or as an edit of the value before. It never changes that one.
    /// </summary>
    internal static class ValueReader
    {
        private const int Remove = 0, Insert = 1, RunKinds = 3;

        /// <summary>A number as the wire has it.</summary>
        public static double Rounded(ByteReader reader, Scale scale)
        {
            var number = scale.IsIntegral ? reader.Zigzag() : reader.Float64();
            return scale.Allows(number) ? number : throw Plain.Damaged("A number is outside its field's type.");
        }

        public static object? Whole(ByteReader reader, Spec spec)
        {
            if (spec.Scale is { } scale) return scale.ToPlain(scale.Unround(Rounded(reader, scale)));
            switch (spec.Kind)
            {
                case Kind.Bytes:
                    return reader.Sized().AsSpan().ToArray();
                case Kind.Ref:
                    var id = reader.Varint() - 1;
                    return id < 0 ? null : Reference(spec.RefType, id, reader.Varint());
                case Kind.List or Kind.Map:
                    var items = new List<object?>();
                    AddItems(reader, spec, reader.Varint(), items);
                    return items.ToArray();
                case Kind.Struct:
                    var members = new Dictionary<string, object?>(spec.Fields.Length);
                    foreach (var field in spec.Fields) members[field.Name] = Whole(reader, field);
                    return members;
                case Kind.Optional:
                    return reader.U8() == 0 ? null : Whole(reader, spec.Of);
                default:
                    return reader.Text(reader.Varint());
            }
        }

        public static Dictionary<string, object?> Reference(string type, long id, long generation) =>
            new Dictionary<string, object?>
            {
                ["type"] = type,
                ["id"] = (double)id,
                ["generation"] = (double)generation,
            };

        public static object? Edited(ByteReader reader, Spec spec, object? before) => spec.Kind switch
        {
            Kind.Optional => reader.U8() == 0 ? Whole(reader, spec) : Edited(reader, spec.Of, before),
            Kind.List or Kind.Map => EditedItems(reader, spec, Plain.List(before)),
            Kind.Struct => EditedMembers(reader, spec, Plain.Object(before)),
            _ => Whole(reader, spec),
        };

        private static Dictionary<string, object?> EditedMembers(
            ByteReader reader,
            Spec spec,
            Dictionary<string, object?> before)
        {
            var after = new Dictionary<string, object?>(before);
            // Members come in order, so that a short edit cannot have one long list copied over and over.
            for (long last = 0, place = reader.Varint(); place > 0; last = place, place = reader.Varint())
            {
                if (place <= last || place > spec.Fields.Length) throw Plain.Damaged("An edit names no member.");
                var member = spec.Fields[place - 1];
                after[member.Name] = Edited(reader, member, after.At(member.Name));
            }
            return after;
        }

        private static object?[] EditedItems(ByteReader reader, Spec spec, object?[] before)
        {
            var after = new List<object?>(before.Length);
            var passed = 0;
            ArraySegment<object?> Take(long count)
            {
                if (count > before.Length - passed) throw Plain.Damaged("An edit goes past the end of its list.");
                passed += (int)count;
                return new ArraySegment<object?>(before, passed - (int)count, (int)count);
            }

            for (var runs = reader.Varint(); runs > 0; runs--)
            {
                after.AddRange(Take(reader.Varint()));
                var count = Math.DivRem(reader.Varint(), RunKinds, out var kind);
                if (kind == Remove) Take(count);
                else if (kind == Insert) AddItems(reader, spec, count, after);
                else foreach (var item in Take(count)) after.Add(EditedItem(reader, spec, item));
            }
            after.AddRange(Take(before.Length - passed));
            return after.Count <= spec.Max ? after.ToArray() : throw TooLong();
        }

        private static object? EditedItem(ByteReader reader, Spec spec, object? item)
        {
            if (spec.Kind is Kind.List) return Edited(reader, spec.Of, item);
            var entry = Plain.List(item);
            return new[] { entry[0], Edited(reader, spec.Of, entry[1]) };
        }

        private static void AddItems(ByteReader reader, Spec spec, long count, List<object?> items)
        {
            if (count > spec.Max || count > reader.Remaining) throw TooLong();
            for (; count > 0; count--)
            {
                items.Add(
                    spec.Kind is Kind.List
                        ? Whole(reader, spec.Of)
                        : new[] { reader.Text(reader.Varint()), Whole(reader, spec.Of) });
            }
        }

        private static RoomException TooLong() => Plain.Damaged("A list or a map is too long.");
    }
}
