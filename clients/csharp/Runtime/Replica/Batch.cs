#nullable enable
using System.Collections.Generic;

namespace Edgeroom
{
    internal enum RecordKind { Step, Diff, Spawn, Set }

    /// <summary>One entity's news, once it has been checked.</summary>
    internal struct Record
    {
        /// <summary>The flags of a set.</summary>
        public const int Whole = 1, Reset = 2, Late = 4, Edits = 8;

        public RecordKind Kind;
        public long Id, Generation, Baseline;
        public int Flags;

        /// <summary>The type of a spawn, and the target of any other kind.</summary>
        public WireType? Type;
        public EntityState? Target;

        /// <summary>Its stretch of <see cref="Batch.Items"/>.</summary>
        public int FirstItem, EndItem;
    }

    /// <summary>One field's news: a difference or a rounded number, or else a plain value or the tags.</summary>
    internal struct Item
    {
        public int Place;
        public double Number;
        public object? Value;
    }

    /// <summary>
    /// All that a frame does to entities, between its checks and its application. Its lists are reused.
    /// </summary>
    internal sealed class Batch
    {
        public readonly List<Record> Steps = new();
        public readonly List<(long Id, long Generation, DespawnReason Reason)> Despawns = new();
        public readonly List<Record> Records = new();
        public readonly List<Item> Items = new();

        public static RoomException OutOfStep(string counter) =>
            new RoomException(counter, "A frame does not fit what this client holds.");

        /// <summary>Throws unless the entity has a number there that the difference may be added to.</summary>
        public void AddDifference(EntityState entity, long place, long difference)
        {
            var scale = place < entity.Rounded.Length ? entity.Type.Fields[place].Scale : null;
            if (scale is not { IsIntegral: true } || !scale.Allows(entity.Rounded[place] + difference))
            {
                throw OutOfStep("schema");
            }
            Items.Add(new Item { Place = (int)place, Number = difference });
        }

        public void Clear()
        {
            Steps.Clear();
            Despawns.Clear();
            Records.Clear();
            Items.Clear();
        }
    }
}
