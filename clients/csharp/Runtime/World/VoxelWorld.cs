#nullable enable
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>The cells that the room has sent. A chunk that has not come is unknown, and is not air.</summary>
    public sealed class VoxelWorld
    {
        private readonly Terrain terrain;
        private readonly Overlays overlays;

        internal VoxelWorld(Terrain terrain, Overlays overlays) => (this.terrain, this.overlays) = (terrain, overlays);

        /// <summary>The world's cells. Null for a room without a world.</summary>
        public CellBox? Bounds => terrain.Bounds;

        /// <summary>The materials by id. Air is 0.</summary>
        public IReadOnlyList<CellMaterial> Materials => terrain.Materials;

        /// <summary>The chunks that are here, in no order.</summary>
        public IReadOnlyCollection<Chunk> Chunks => terrain.Chunks;

        /// <summary>The chunk at some chunk coordinates, or null if it is unknown.</summary>
        public Chunk? GetChunk(GridPoint coordinates) =>
            terrain.At(Chunk.KeyOf(coordinates.X, coordinates.Y, coordinates.Z));

        /// <summary>
        /// A cell's own material, without what entities lay over it. Null if it is unknown or outside the bounds.
        /// </summary>
        public CellMaterial? Get(int x, int y, int z)
        {
            var chunk = Bounds?.Contains(x, y, z) == true ? terrain.At(Chunk.KeyOf(x >> 4, y >> 4, z >> 4)) : null;
            return chunk != null && chunk[x, y, z] < Materials.Count ? Materials[chunk[x, y, z]] : null;
        }

        /// <summary>
        /// Whether a cell stops movement: it is solid, unknown or outside the bounds, or an entity other than
        /// <paramref name="self"/> occupies it with a solid material, as a closed door does.
        /// </summary>
        public bool IsBlocked(int x, int y, int z, Entity? self = null)
        {
            if (Get(x, y, z) is not { IsSolid: false }) return true;
            foreach (var (id, overlay) in overlays.In(Chunk.KeyOf(x >> 4, y >> 4, z >> 4)))
            {
                if (id != self?.Id && overlay.Covers(x, y, z) && terrain.IsSolid(overlay.Material)) return true;
            }
            return false;
        }
    }
}
