#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// Checks what the game gives before it is sent, since bad input would cost the socket. Throws
    /// <c>invalid_value</c>.
    /// </summary>
    internal static class ValueCheck
    {
        /// <summary>Stands for a reference to an entity of a room that was left (XR3).</summary>
        public static readonly object LeftBehind = new object();

        public static void Fields(Spec[] fields, Dictionary<string, object?> values, string path)
        {
            foreach (var field in fields)
            {
                if (values.TryGetValue(field.Name, out var value) || field.IsRequired)
                {
                    Value(field, value, $"{path}.{field.Name}");
                }
            }
        }

        private static void Value(Spec spec, object? value, string path)
        {
            if (value == LeftBehind)
            {
                throw new RoomException(
                    "stale_entity",
                    $"{path} is an entity of a room that was left. Find it again in this one.");
            }
            if (Expectation(spec, value) is { } expected)
            {
                throw new RoomException("invalid_value", $"{path} must be {expected}.");
            }
            if (spec.Kind is Kind.Optional && value != null) Value(spec.Of, value, path);
            if (spec.Kind is Kind.Struct) Fields(spec.Fields, Plain.Object(value), path);
            if (spec.Kind is not (Kind.List or Kind.Map)) return;
            var items = Plain.List(value);
            for (var i = 0; i < items.Length; i++)
            {
                if (spec.Kind is Kind.List) Value(spec.Of, items[i], $"{path}[{i}]");
                else Entry(spec.Of, Plain.List(items[i]), path);
            }
        }

        private static void Entry(Spec of, object?[] entry, string path)
        {
            if (IsText(entry[0], Limits.KeyLength)) Value(of, entry[1], $"{path}[\"{entry[0]}\"]");
            else throw new RoomException(
                "invalid_value",
                $"A key of {path} must be well-formed text of at most {Limits.KeyLength} characters.");
        }

        // Null when the value itself fits, whatever is inside it.
        private static string? Expectation(Spec spec, object? value) => spec.Kind switch
        {
            Kind.Int or Kind.Fixed when !IsWithin(value, spec) =>
                FormattableString.Invariant($"a number from {spec.Min} to {spec.Max}"),
            Kind.Float or Kind.Angle when !IsWithin(value, spec) => "a finite number",
            Kind.Enum when Array.IndexOf(spec.Labels, value) < 0 => $"one of {string.Join(", ", spec.Labels)}",
            Kind.String when !IsText(value, spec.Max) => $"well-formed text of at most {spec.Max} characters",
            Kind.Bytes when !(value is byte[] bytes && bytes.Length <= spec.Max) => $"at most {spec.Max} bytes",
            Kind.List or Kind.Map when !(value is object?[] items && items.Length <= spec.Max) =>
                $"a collection of at most {spec.Max} items",
            Kind.Struct when value is null => "an object, not null",
            _ => null,
        };

        private static bool IsWithin(object? value, Spec spec) =>
            value is double number && number >= spec.Min && number <= spec.Max;

        private static bool IsText(object? value, double mostCodePoints)
        {
            if (value is not string text) return false;
            var codePoints = 0;
            for (var i = 0; i < text.Length; i++, codePoints++)
            {
                if (char.IsSurrogatePair(text, i)) i++;
                else if (char.IsSurrogate(text[i])) return false;
            }
            return codePoints <= mostCodePoints;
        }
    }
}
