#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// The owner of the client's chunks and materials. A frame's chunk section is decoded whole before any is applied.
    /// </summary>
    internal sealed class Terrain
    {
        private const int Unload = 0, Whole = 1, Patch = 2, Corrupt = 3;

        private readonly Dictionary<long, Chunk> chunks = new();
        private readonly List<(long Key, Chunk? Chunk)> changes = new();
        private readonly HashSet<string> solidNames = new();
        private readonly ByteReader reader = new ByteReader();
        private readonly Signals signals;

        public Terrain(CellMaterial[] materials, Signals signals)
        {
            this.signals = signals;
            SetMaterials(materials);
        }

        public CellBox? Bounds { get; private set; }
        public CellMaterial[] Materials { get; private set; } = Array.Empty<CellMaterial>();
        public IReadOnlyCollection<Chunk> Chunks => chunks.Values;

        public Chunk? At(long key) => chunks.TryGetValue(key, out var chunk) ? chunk : null;

        public bool IsSolid(string material) => solidNames.Contains(material);

        public void Check(Frame frame)
        {
            changes.Clear();
            if (frame.Notes.Welcome is { } welcome && welcome.Held.Any(held => At(held.Key)?.Version != held.Value))
            {
                throw WrongVersion();
            }
            var materialCount = (frame.Notes.Materials ?? Materials).Length;
            for (reader.Open(frame.Chunks); reader.Remaining > 0;)
            {
                if (changes.Count == Limits.ChunksPerFrame) throw Plain.Damaged("A frame has too many chunks.");
                var key = reader.Varint();
                changes.Add((key, ReadChunk(key, materialCount)));
            }
        }

        public void Apply(Frame frame)
        {
            if (frame.IsSnapshot && frame.Notes.Welcome is { } welcome) KeepOnlyHeld(welcome);
            if (frame.Notes.Materials is { } materials) SetMaterials(materials);
            foreach (var (key, chunk) in changes) Set(key, chunk);
            changes.Clear();
        }

        private Chunk? ReadChunk(long key, int materialCount)
        {
            var kind = reader.U8();
            if (kind is Unload or Corrupt) return null;
            if (kind is not (Whole or Patch)) throw Plain.Damaged("A chunk record is of no known kind.");
            var version = reader.Varint();
            var before = kind == Patch ? At(key) : null;
            if (kind == Patch && before?.Version != reader.Varint()) throw WrongVersion();
            return new Chunk(key, version, BlockReader.ReadPatch(reader, before?.Cells, materialCount));
        }

        private void KeepOnlyHeld(Welcome welcome)
        {
            Bounds = welcome.Bounds;
            foreach (var key in chunks.Keys.Where(key => !welcome.Held.ContainsKey(key)).ToList()) Set(key, null);
        }

        private void Set(long key, Chunk? chunk)
        {
            if (chunk is null) chunks.Remove(key);
            else chunks[key] = chunk;
            signals.ChunkChanged.Queue(Chunk.CoordinatesOf(key));
        }

        private void SetMaterials(CellMaterial[] materials)
        {
            Materials = materials;
            solidNames.Clear();
            solidNames.UnionWith(materials.Where(material => material.IsSolid).Select(material => material.Name));
        }

        private static RoomException WrongVersion() =>
            new RoomException("chunk_version", "The room builds on a chunk that is not here.");
    }
}
