#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>A stay in one room. The keys of its entities mean nothing in the next.</summary>
    internal sealed class Visit
    {
        public bool IsOver;
    }

    /// <summary>Where entities are drawn.</summary>
    internal interface IPoses
    {
        /// <summary>By place, a live entity's numbers for drawing now. The array is reused.</summary>
        double[] Of(EntityState entity);
    }

    /// <summary>
    /// What the client knows of one life of one entity. Its arrays go by the places of the room's fields.
    /// </summary>
    internal sealed class EntityState
    {
        public readonly long Id, Generation;
        public readonly Visit Visit;

        /// <summary>What the game holds. Null for a type that this client does not know.</summary>
        public Entity? Entity;

        public bool IsAlive = true;

        /// <summary>The tick of its last record.</summary>
        public long Version;

        public EntityTags Tags = EntityTags.None;

        /// <summary>Counts its jumps, so that prediction can tell one from an error.</summary>
        public int Resets;

        /// <summary>Where its latest change is in the <see cref="MotionHistory"/>, or -1.</summary>
        public long LatestChange = -1;

        /// <summary>Its differences in the last motion section that had it, and which section that was.</summary>
        public long[]? LastStep;
        public long SteppedIn;

        /// <summary>Its pose, and the moment that this was worked out for.</summary>
        public double[]? Drawn;
        public long DrawnAt;

        public EntityState(WireType type, long id, long generation, Visit visit)
        {
            (Id, Generation, Visit) = (id, generation, visit);
            Type = type;
            Clear();
        }

        public WireType Type { get; private set; }

        /// <summary>
        /// Each number as the wire has it, which is what differences add to. NaN where none is disclosed.
        /// </summary>
        public double[] Rounded { get; private set; } = Array.Empty<double>();

        /// <summary>Each number as the game reads it.</summary>
        public double[] Numbers { get; private set; } = Array.Empty<double>();

        /// <summary>The other fields as plain values, which is what edits apply to.</summary>
        public object?[] Values { get; private set; } = Array.Empty<object?>();

        /// <summary>What the generated class has made of a field, until it changes.</summary>
        public object?[] Decoded { get; private set; } = Array.Empty<object?>();

        /// <summary>
        /// A snapshot after a deploy has its own types, in which fields may have changed or moved. Values go along by
        /// name, so that only those which the snapshot changes are announced.
        /// </summary>
        public void Follow(WireType type)
        {
            if (type == Type) return;
            var carried = Array.ConvertAll(
                type.Fields,
                field => Type.PlaceOf(field.Name) is >= 0 and var old ? PlainAt(old) : null);
            Type = type;
            Clear();
            for (var place = 0; place < carried.Length; place++)
            {
                if (type.Fields[place].Scale is not { } scale) Values[place] = carried[place];
                else if (carried[place] != null) Numbers[place] = scale.FromPlain(carried[place]);
            }
        }

        public object? PlainAt(int place) =>
            Type.Fields[place].Scale is { } scale ? scale.ToPlain(Numbers[place]) : Values[place];

        /// <summary>Returns whether it changed.</summary>
        public bool SetNumber(int place, double number)
        {
            if (Numbers[place].Equals(number)) return false;
            (Numbers[place], Decoded[place]) = (number, null);
            return true;
        }

        /// <summary>Returns whether it changed.</summary>
        public bool SetValue(int place, object? value)
        {
            if (Plain.Same(Values[place], value)) return false;
            (Values[place], Decoded[place]) = (value, null);
            return true;
        }

        /// <summary>Takes the exact values of the disclosed fields that the wire rounds, in order of field.</summary>
        public void Refine(double[] exact)
        {
            for (int place = 0, next = 0; place < Numbers.Length && next < exact.Length; place++)
            {
                if (Type.Fields[place].Scale is { IsLossy: true } && !double.IsNaN(Rounded[place]))
                {
                    SetNumber(place, exact[next++]);
                }
            }
        }

        private void Clear()
        {
            var count = Type.Fields.Length;
            (Rounded, Numbers, Values, Decoded) =
                (new double[count], new double[count], new object?[count], new object?[count]);
            Rounded.AsSpan().Fill(double.NaN);
            Numbers.AsSpan().Fill(double.NaN);
            (LastStep, Drawn) = (null, null);
        }
    }
}
