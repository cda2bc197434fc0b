#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>A material that an entity lays over some boxes of cells. It is never part of a chunk.</summary>
    internal sealed class Overlay
    {
        private readonly CellBox[] boxes;

        public Overlay(Dictionary<string, object?> members)
        {
            Material = Plain.Text(members.At("material"));
            boxes = Array.ConvertAll(Plain.List(members.At("boxes")), CellBox.From);
            // The keys are counted as they are made, since a damaged box could span the world.
            var keys = boxes.SelectMany(box => box.ChunkKeys()).Take(Limits.OverlayChunks + 1).ToList();
            ChunkKeys = keys.Count <= Limits.OverlayChunks
                ? keys.Distinct().ToArray()
                : throw Plain.Damaged("An overlay is too large.");
        }

        public string Material { get; }
        public long[] ChunkKeys { get; }

        public bool Covers(int x, int y, int z)
        {
            foreach (var box in boxes)
            {
                if (box.Contains(x, y, z)) return true;
            }
            return false;
        }
    }

    /// <summary>The overlays of the entities in view, by chunk.</summary>
    internal sealed class Overlays
    {
        private static readonly List<(long, Overlay)> None = new();

        private readonly Dictionary<long, List<(long, Overlay)>> byChunk = new();

        public List<(long EntityId, Overlay Overlay)> In(long chunkKey) =>
            byChunk.TryGetValue(chunkKey, out var layers) ? layers : None;

        public void Replace(long entityId, Overlay? before, Overlay? after)
        {
            if (before != null) Lift(entityId, before);
            if (after != null) Lay(entityId, after);
        }

        private void Lift(long entityId, Overlay overlay)
        {
            foreach (var key in overlay.ChunkKeys)
            {
                byChunk[key].Remove((entityId, overlay));
                if (byChunk[key].Count == 0) byChunk.Remove(key);
            }
        }

        private void Lay(long entityId, Overlay overlay)
        {
            foreach (var key in overlay.ChunkKeys)
            {
                if (!byChunk.ContainsKey(key)) byChunk[key] = new List<(long, Overlay)>();
                byChunk[key].Add((entityId, overlay));
            }
        }
    }
}
