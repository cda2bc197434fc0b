#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>What a cell is made of.</summary>
    public sealed class CellMaterial
    {
        private CellMaterial(Dictionary<string, object?> keys)
        {
            Name = Plain.Text(keys.At("name"));
            IsSolid = keys.At("solid") is true;
            IsFluid = keys.At("fluid") is true;
            IsHazard = keys.At("hazard") is true;
            IsOpaque = keys.At("opaque") is true;
            Color = Plain.Text(keys.At("color"));
        }

        /// <summary>One of the game's names, <c>air</c>, or a name that an import added.</summary>
        public string Name { get; }

        /// <summary>Whether it stops movement.</summary>
        public bool IsSolid { get; }

        /// <summary>Whether it can be swum in.</summary>
        public bool IsFluid { get; }

        /// <summary>Whether paths avoid it.</summary>
        public bool IsHazard { get; }

        /// <summary>Whether it stops sight.</summary>
        public bool IsOpaque { get; }

        /// <summary>As <c>#rrggbb</c>.</summary>
        public string Color { get; }

        internal static CellMaterial[] ListOf(object? plain)
        {
            var materials = Plain.List(plain, 1);
            if (materials.Length > Limits.Materials) throw Plain.Damaged("There are too many materials.");
            return Array.ConvertAll(materials, material => new CellMaterial(Plain.Object(material)));
        }
    }
}
