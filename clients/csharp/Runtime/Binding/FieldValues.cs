#nullable enable
using System.Collections.Generic;
using System.ComponentModel;

namespace Edgeroom
{
    /// <summary>For generated code: the values of some fields, by name.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed class FieldValues
    {
        private readonly Visit? visit;

        /// <summary>Starts with none.</summary>
        public FieldValues() : this(new Dictionary<string, object?>(), null) { }

        internal FieldValues(Dictionary<string, object?> plain, Visit? visit) => (Plain, this.visit) = (plain, visit);

        internal Dictionary<string, object?> Plain { get; }

        /// <summary>
        /// A value that was stored under an earlier schema may lack a field, which is then <paramref name="fallback"/>.
        /// </summary>
        public T Get<T>(string name, Codec<T> codec, T fallback) =>
            Plain.TryGetValue(name, out var value) ? codec.Read(value, visit) : fallback;

        /// <summary>Sets a field, and returns this object.</summary>
        public FieldValues Set<T>(string name, Codec<T> codec, T value)
        {
            Plain[name] = codec.Write(value);
            return this;
        }

        /// <summary>The same, but null leaves the field to its default.</summary>
        public FieldValues SetUnlessNull<T>(string name, Codec<T> codec, T value) =>
            value is null ? this : Set(name, codec, value);
    }
}
