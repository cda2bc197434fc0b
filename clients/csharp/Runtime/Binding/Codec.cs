#nullable enable
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;

namespace Edgeroom
{
    /// <summary>For generated code: how a field's values become a C# type, and back.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed class Codec<T>
    {
        internal Codec(Func<object?, Visit?, T> read, Func<T, object?> write) => (Read, Write) = (read, write);

        internal Codec(Func<object?, T> read, Func<T, object?> write) : this((plain, _) => read(plain), write) { }

        /// <summary>The references that it reads belong to the visit that it is given.</summary>
        internal Func<object?, Visit?, T> Read { get; }

        /// <summary>
        /// It passes on what does not fit, null included, for <see cref="ValueCheck"/> to refuse by name.
        /// </summary>
        internal Func<T, object?> Write { get; }
    }

    /// <summary>For generated code: the codec of each kind of field.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class Codec
    {
        /// <summary>For a bool or a trigger.</summary>
        public static Codec<bool> Bool { get; } = new(plain => plain is true, value => value);

        /// <summary>For an int.</summary>
        public static Codec<long> Int { get; } = new(plain => (long)Plain.Number(plain), value => (double)value);

        /// <summary>For a fixed, a float or an angle.</summary>
        public static Codec<double> Number { get; } = new(Plain.Number, value => value);

        /// <summary>For a string.</summary>
        public static Codec<string> Text { get; } = new(Plain.Text, value => value);

        /// <summary>For a uuid.</summary>
        public static Codec<Guid> Uuid { get; } = new(
            plain =>
                Guid.TryParse(Plain.Text(plain), out var uuid) ? uuid : throw Plain.Damaged("A UUID is malformed."),
            value => value.ToString("D"));

        /// <summary>For bytes.</summary>
        public static Codec<byte[]> Bytes { get; } = new(Plain.Bytes, value => value?.Clone());

        /// <summary>For an enum. A name that the room has gained since is read as <paramref name="unknown"/>.</summary>
        public static Codec<T> Enum<T>(string[] names, T[] values, T unknown) where T : struct => new(
            plain => Array.IndexOf(names, plain) is >= 0 and var place ? values[place] : unknown,
            value => Array.IndexOf(values, value) is >= 0 and var place ? names[place] : (object)double.NaN);

        /// <summary>For a reference to an entity of a type.</summary>
        public static Codec<Ref<T>?> Ref<T>(string type) where T : Entity => new(
            (plain, visit) =>
                plain is Dictionary<string, object?> key
                    ? new Ref<T>(Plain.Count(key.At("id")), Plain.Count(key.At("generation")), visit)
                    : default(Ref<T>?),
            value =>
                value is not { } key
                    ? null
                    : key.IsLeftBehind ? ValueCheck.LeftBehind : ValueReader.Reference(type, key.Id, key.Generation));

        /// <summary>For a list.</summary>
        public static Codec<IReadOnlyList<T>> List<T>(Codec<T> of) => new(
            (plain, visit) => Array.ConvertAll(Plain.List(plain), item => of.Read(item, visit)),
            value => value?.Select(of.Write).ToArray());

        /// <summary>For a map.</summary>
        public static Codec<IReadOnlyDictionary<string, T>> Map<T>(Codec<T> of) => new(
            (plain, visit) =>
            {
                var map = new Dictionary<string, T>();
                foreach (var entry in Plain.List(plain).Select(entry => Plain.List(entry, 2)))
                {
                    map[Plain.Text(entry[0])] = of.Read(entry[1], visit);
                }
                return map;
            },
            value => value?.Select(entry => (object?)new[] { entry.Key, of.Write(entry.Value) }).ToArray());

        /// <summary>For a struct.</summary>
        public static Codec<T> Struct<T>(Func<FieldValues, T> read, Func<T, FieldValues> write) where T : class => new(
            (plain, visit) => read(new FieldValues(Plain.Object(plain), visit)),
            value => value is null ? null : write(value).Plain);

        /// <summary>For a field that may be absent, of a reference type.</summary>
        public static Codec<T?> Optional<T>(Codec<T> of) where T : class => new(
            (plain, visit) => plain is null ? null : of.Read(plain, visit),
            value => value is null ? null : of.Write(value));

        /// <summary>For a field that may be absent, of a value type.</summary>
        public static Codec<T?> Nullable<T>(Codec<T> of) where T : struct => new(
            (plain, visit) => plain is null ? default(T?) : of.Read(plain, visit),
            value => value is { } present ? of.Write(present) : null);
    }
}
