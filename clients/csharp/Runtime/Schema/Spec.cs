#nullable enable
using System;
using System.Linq;

namespace Edgeroom
{
    internal enum Kind
    {
        Bool,
        Trigger,
        Int,
        Fixed,
        Float,
        Angle,
        Enum,
        String,
        Uuid,
        Bytes,
        Ref,
        List,
        Map,
        Struct,
        Optional,
    }

    /// <summary>One field of a schema, as docs/protocol.md describes it.</summary>
    internal sealed class Spec
    {
        private static readonly string[] KindNames =
            "bool trigger int fixed float angle enum string uuid bytes ref list map struct optional".Split(' ');

        private readonly Spec? of;

        public Spec(object? plain)
        {
            var keys = Plain.Object(plain);
            var kind = Plain.Text(keys.At("kind"));
            Name = keys.At("name") as string ?? "";
            Kind = (Kind)Array.IndexOf(KindNames, kind);
            if (Kind < 0) throw Compatibility.Mismatch($"a field of the unknown kind \"{kind}\"");
            IsPublic = keys.At("visibleTo") is null or "everyone";
            IsVolatile = keys.At("volatile") is true;
            IsRequired = !keys.ContainsKey("default") && Kind != Kind.Optional;
            if (Kind is Kind.Int or Kind.Fixed) Min = Plain.Number(keys.At("min"));
            if (Kind is Kind.Int or Kind.Fixed or Kind.String or Kind.Bytes or Kind.List or Kind.Map)
            {
                Max = Plain.Number(keys.At("max"));
            }
            if (Kind is Kind.Fixed) Step = Plain.Number(keys.At("step"));
            if (Kind is Kind.Angle) Bits = Plain.Count(keys.At("bits"));
            if (Kind is Kind.Enum) Labels = Array.ConvertAll(Plain.List(keys.At("values"), 1), Plain.Text);
            if (Kind is Kind.Ref) RefType = Plain.Text(keys.At("type"));
            if (Kind is Kind.List or Kind.Map or Kind.Optional) of = new Spec(keys.At("of"));
            // A struct with no members would take no bytes, and a short record could then claim any number of them.
            if (Kind is Kind.Struct) Fields = ListOf(Plain.List(keys.At("fields"), 1));
            if (Kind <= Kind.Enum) Scale = new Scale(this);
            IsEditable = Kind is Kind.List or Kind.Map || of?.IsEditable == true
                || Fields.Any(field => field.IsEditable);
        }

        public string Name { get; }
        public Kind Kind { get; }
        public bool IsPublic { get; }
        public bool IsVolatile { get; }
        public bool IsRequired { get; }

        /// <summary>Whether it holds a list or a map, at any depth.</summary>
        public bool IsEditable { get; }

        public double Min { get; } = double.MinValue;

        /// <summary>The greatest value or length.</summary>
        public double Max { get; } = double.MaxValue;

        public double Step { get; }
        public long Bits { get; }
        public string[] Labels { get; } = Array.Empty<string>();
        public string RefType { get; } = "";
        public Spec[] Fields { get; } = Array.Empty<Spec>();

        /// <summary>Null unless its value fits in one number.</summary>
        public Scale? Scale { get; }

        public Spec Of => of ?? throw new InvalidOperationException($"A {Kind} has no field inside it.");

        public static Spec[] ListOf(object? plain)
        {
            var fields = Plain.List(plain);
            if (fields.Length > Limits.FieldsPerType) throw Plain.Damaged("A schema has too many fields.");
            return Array.ConvertAll(fields, field => new Spec(field));
        }

        public static Spec? Find(Spec[] fields, string name) => Array.Find(fields, field => field.Name == name);
    }
}
