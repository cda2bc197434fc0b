#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>An entity type as the room sends it, matched by name with the generated one (ST7).</summary>
    internal sealed class WireType
    {
        private readonly Dictionary<string, int> placeByName = new();

        public WireType(Shape room, Schema own)
        {
            (Name, Fields) = (room.Name, room.Fields);
            for (var place = 0; place < Fields.Length; place++) placeByName[Fields[place].Name] = place;
            OwnType = Array.FindIndex(own.Entities, type => type.Name == Name);
            Places = OwnType < 0
                ? Array.Empty<int>()
                : Array.ConvertAll(own.Entities[OwnType].Fields, field => PlaceOf(field.Name));
            KnownPlaces = Places.Aggregate(0UL, (known, place) => known | 1UL << place);
            PublicCount = Fields.Count(field => field.IsPublic);
            Moving = Enumerable.Range(0, Fields.Length).Where(place => Moves(Fields[place])).ToArray();
        }

        public string Name { get; }

        /// <summary>The room's fields. In a record, the tags come at the place after them.</summary>
        public Spec[] Fields { get; }

        /// <summary>
        /// Its place among the generated types, or -1. The entities of such a type are followed, but not shown.
        /// </summary>
        public int OwnType { get; }

        /// <summary>For each generated field, its place among the room's. The others are read and left out.</summary>
        public int[] Places { get; }

        public ulong KnownPlaces { get; }
        public int PublicCount { get; }

        /// <summary>The places of the fields whose next difference a motion section predicts.</summary>
        public int[] Moving { get; }

        public int PlaceOf(string name) => placeByName.TryGetValue(name, out var place) ? place : -1;

        private static bool Moves(Spec field) =>
            field.IsPublic && (field.Kind is Kind.Fixed or Kind.Angle || (field.Kind is Kind.Int && field.IsVolatile));
    }
}
