// Why a late packet never touches the wrong entity. Every record names its entity's generation, and a delta also the
// version that it builds on. A record about the past is counted and dropped. Anything else that does not fit throws
// before any of the frame has been applied, and the replica asks for a snapshot (RP3, RP4).
#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Reads a frame's record section into a batch, and checks it against the entities. It changes none of them.
    /// </summary>
    internal sealed class RecordReader
    {
        private const int GroupFields = 7, MoreGroups = 0x80;

        private readonly ByteReader section = new ByteReader(), body = new ByteReader();
        private readonly EntityTable entities;
        private readonly Batch batch;
        private readonly RoomStats stats;

        public RecordReader(EntityTable entities, Batch batch, RoomStats stats) =>
            (this.entities, this.batch, this.stats) = (entities, batch, stats);

        public void Read(Frame frame, WireType[] types)
        {
            if (frame.Records.Array is null) return;
            section.Open(frame.Records);
            for (var left = section.Varint(); left > 0; left--)
            {
                batch.Despawns.Add((section.Varint(), section.Varint(), ReadReason()));
            }
            for (long id = -1; section.Remaining > 0;)
            {
                id += section.Varint() + 1;
                var head = section.Varint();
                var record = new Record
                {
                    Kind = (RecordKind)(head & 3),
                    Id = id,
                    Generation = head >> 2,
                    FirstItem = batch.Items.Count,
                };
                if (Math.Max(id, record.Generation) > uint.MaxValue) throw Plain.Damaged("A key is past 32 bits.");
                if (frame.IsSnapshot && record.Kind != RecordKind.Spawn) throw Batch.OutOfStep("schema");
                if (record.Kind == RecordKind.Spawn) ReadSpawn(ref record, types);
                else ReadDelta(ref record, frame.Tick);
                record.EndItem = batch.Items.Count;
                batch.Records.Add(record);
            }
        }

        private DespawnReason ReadReason() =>
            (DespawnReason)section.U8() is <= DespawnReason.Hidden and var reason
                ? reason
                : throw Plain.Damaged("A despawn has no reason.");

        private void ReadSpawn(ref Record record, WireType[] types)
        {
            var place = section.Varint();
            record.Type = place < types.Length ? types[place] : throw Batch.OutOfStep("schema");
            record.Flags = Record.Whole;
            ReadValues(section.Sized(), record.Type, record.Flags, null);
        }

        private void ReadDelta(ref Record record, long tick)
        {
            record.Baseline = tick - (record.Kind == RecordKind.Step ? 1 : section.Varint());
            var target = record.Target = TargetOf(record, tick);
            if (record.Kind != RecordKind.Set)
            {
                for (var fields = new Mask(); fields.MoveNext(section);)
                {
                    var difference = section.Zigzag();
                    if (target != null) batch.AddDifference(target, fields.Place, difference);
                }
                return;
            }
            record.Flags = section.U8();
            var values = section.Sized();
            if (target != null) ReadValues(values, target.Type, record.Flags, target);
        }

        // Null for a delta that is about the past.
        private EntityState? TargetOf(in Record delta, long tick)
        {
            if (entities.WhyObsolete(delta.Id, delta.Generation, tick) is { } reason)
            {
                stats.Reject(reason);
                return null;
            }
            var entity = entities.At(delta.Id);
            if (entity?.Generation != delta.Generation) throw Batch.OutOfStep("unknown_entity");
            var buildsOnLastFrame = delta.Kind == RecordKind.Set && delta.Baseline == tick;
            return delta.Baseline == entity.Version || buildsOnLastFrame ? entity : throw Batch.OutOfStep("baseline");
        }

        private void ReadValues(ArraySegment<byte> bytes, WireType type, int flags, EntityState? target)
        {
            var publicFields = 0;
            body.Open(bytes);
            for (var fields = new Mask(); fields.MoveNext(body);)
            {
                var item = new Item { Place = fields.Place };
                var spec = item.Place < type.Fields.Length ? type.Fields[item.Place] : null;
                if (item.Place > type.Fields.Length) throw Plain.Damaged("A record has a field that its type lacks.");
                if (spec is null) item.Value = EntityTags.Read(body);
                else if (spec.Scale is { } scale) item.Number = ValueReader.Rounded(body, scale);
                else item.Value = spec.IsEditable && (flags & Record.Edits) != 0
                    ? ReadEdits(spec, target?.Values[item.Place])
                    : ValueReader.Whole(body, spec);
                if (spec?.IsPublic == true) publicFields++;
                batch.Items.Add(item);
            }
            if (body.Remaining > 0) throw Plain.Damaged("A record is longer than its fields.");
            if ((flags & Record.Whole) != 0 && publicFields < type.PublicCount) throw Batch.OutOfStep("schema");
        }

        private object? ReadEdits(Spec spec, object? value)
        {
            var edits = body.Varint();
            if (edits == 0) return ValueReader.Whole(body, spec);
            if (edits > 1) throw Plain.Damaged("A field has more than one edit.");
            return ValueReader.Edited(body, spec, value);
        }

        /// <summary>Goes through the fields of a body, whose mask bytes lie between its items.</summary>
        private struct Mask
        {
            private int bits, groups;

            public int Place { get; private set; }

            public bool MoveNext(ByteReader reader)
            {
                while ((bits & ~MoreGroups) == 0)
                {
                    if (groups > 0 && bits == 0) return false;
                    if (groups++ * GroupFields > Limits.FieldsPerType)
                    {
                        throw Plain.Damaged("A record has too many fields.");
                    }
                    bits = reader.U8();
                }
                var bit = 0;
                while ((bits >> bit & 1) == 0) bit++;
                bits &= bits - 1;
                Place = (groups - 1) * GroupFields + bit;
                return true;
            }
        }
    }
}
