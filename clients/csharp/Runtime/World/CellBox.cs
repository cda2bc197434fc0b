#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>A box of cells. Both corners belong to it.</summary>
    public readonly struct CellBox
    {
        private CellBox(GridPoint min, GridPoint max) => (Min, Max) = (min, max);

        /// <summary>The lowest cell.</summary>
        public GridPoint Min { get; }

        /// <summary>The highest cell.</summary>
        public GridPoint Max { get; }

        /// <summary>Whether a cell lies in the box.</summary>
        public bool Contains(int x, int y, int z) =>
            x >= Min.X && x <= Max.X && y >= Min.Y && y <= Max.Y && z >= Min.Z && z <= Max.Z;

        internal static CellBox From(object? plain)
        {
            var corners = Plain.Object(plain);
            var box = new CellBox(Corner(corners.At("min")), Corner(corners.At("max")));
            return box.Contains(box.Min.X, box.Min.Y, box.Min.Z) ? box : throw Plain.Damaged("A box is inside out.");
        }

        internal IEnumerable<long> ChunkKeys()
        {
            for (var y = Min.Y >> 4; y <= Max.Y >> 4; y++)
            {
                for (var z = Min.Z >> 4; z <= Max.Z >> 4; z++)
                {
                    for (var x = Min.X >> 4; x <= Max.X >> 4; x++) yield return Chunk.KeyOf(x, y, z);
                }
            }
        }

        private static GridPoint Corner(object? plain)
        {
            var axes = Array.ConvertAll(Plain.List(plain, 3), Plain.Integer);
            if (axes.Any(axis => Math.Abs(axis) > Limits.Coordinate)) throw Plain.Damaged("A box is out of range.");
            return new GridPoint((int)axes[0], (int)axes[1], (int)axes[2]);
        }
    }
}
