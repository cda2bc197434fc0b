#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// One version of 16 × 16 × 16 cells. It never changes, so another thread may build a mesh from it.
    /// </summary>
    public sealed class Chunk
    {
        private const long Reach = Limits.Coordinate / 16, Span = 2 * Reach + 1;

        internal Chunk(long key, long version, ushort[] cells) => (Key, Version, Cells) = (key, version, cells);

        /// <summary>Its lowest cell, divided by 16.</summary>
        public GridPoint Coordinates => CoordinatesOf(Key);

        internal long Key { get; }
        internal long Version { get; }

        /// <summary>One id for each cell, or a single one for all.</summary>
        internal ushort[] Cells { get; }

        /// <summary>
        /// A cell's place in <see cref="VoxelWorld.Materials"/>. Coordinates count modulo 16, so the world's will do.
        /// </summary>
        public int this[int x, int y, int z] => Cells[Cells.Length == 1 ? 0 : (x & 15) | (z & 15) << 4 | (y & 15) << 8];

        internal static long KeyOf(int x, int y, int z) => ((y + Reach) * Span + z + Reach) * Span + x + Reach;

        internal static GridPoint CoordinatesOf(long key) =>
            new GridPoint(
                (int)(key % Span - Reach),
                (int)(key / Span / Span - Reach),
                (int)(key / Span % Span - Reach));
    }
}
