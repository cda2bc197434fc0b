#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Writes a checked batch into the entities, and queues what the game is to hear of it. Nothing here can fail
    /// halfway.
    /// </summary>
    internal sealed class BatchApplier
    {
        private readonly EntityTable entities;
        private readonly MotionHistory history;
        private readonly Batch batch;
        private readonly Signals signals;
        private readonly RoomStats stats;

        public BatchApplier(
            EntityTable entities,
            MotionHistory history,
            Batch batch,
            Signals signals,
            RoomStats stats) =>
            (this.entities, this.history, this.batch, this.signals, this.stats) =
                (entities, history, batch, signals, stats);

        /// <summary>No new motion starts before <paramref name="drawnTick"/>, or it would jump.</summary>
        public void Apply(long tick, double drawnTick)
        {
            foreach (var step in batch.Steps) ApplyDelta(step, tick, drawnTick);
            foreach (var (id, generation, reason) in batch.Despawns) Despawn(id, generation, reason, tick);
            foreach (var record in batch.Records)
            {
                if (record.Type is { } type) Spawn(record, type, tick);
                else ApplyDelta(record, tick, drawnTick);
            }
        }

        private bool IsObsolete(long id, long generation, long tick)
        {
            if (entities.WhyObsolete(id, generation, tick) is not { } reason) return false;
            stats.Reject(reason);
            return true;
        }

        private void Despawn(long id, long generation, DespawnReason reason, long tick)
        {
            if (IsObsolete(id, generation, tick)) return;
            if (entities.Shown(id) is { } entity)
            {
                entities.Despawn(entity, entity.Generation == generation ? reason : DespawnReason.Destroyed);
            }
            if (reason == DespawnReason.Destroyed) entities.MarkDestroyed(id, generation);
        }

        private void Spawn(in Record record, WireType type, long tick)
        {
            if (IsObsolete(record.Id, record.Generation, tick)) return;
            var (entity, isNew) = entities.Admit(type, record.Id, record.Generation);
            var changed = SetValues(entity, record, tick, tick);
            entity.LatestChange = -1;
            if (!isNew) Announce(entity, changed);
            else if (entity.Entity is { } shown) signals.Spawned.Queue(shown);
        }

        private void ApplyDelta(in Record record, long tick, double drawnTick)
        {
            if (record.Target is not { IsAlive: true } entity) return;
            // Changes that the connection missed are spread over the time since its baseline.
            var fromTick = (record.Flags & Record.Late) != 0
                ? Math.Min(Math.Max(record.Baseline, drawnTick), tick - 1)
                : tick - 1;
            Announce(
                entity,
                record.Kind == RecordKind.Set
                    ? SetValues(entity, record, fromTick, tick)
                    : AddDifferences(entity, record, tick));
            if ((record.Flags & Record.Reset) == 0) return;
            entity.LatestChange = -1;
            entity.Resets++;
        }

        private FieldSet AddDifferences(EntityState entity, in Record record, long tick)
        {
            var changed = 0UL;
            for (var i = record.FirstItem; i < record.EndItem; i++)
            {
                var item = batch.Items[i];
                SetRounded(entity, item.Place, entity.Rounded[item.Place] + item.Number, tick - 1, tick);
                changed |= 1UL << item.Place;
            }
            entity.Version = tick;
            return new FieldSet(entity.Type, changed);
        }

        private FieldSet SetValues(EntityState entity, in Record record, double fromTick, long tick)
        {
            var (fields, tags, changed) = (entity.Type.Fields, entity.Tags, 0UL);
            for (int place = 0, next = record.FirstItem; place <= fields.Length; place++)
            {
                var isSent = next < record.EndItem && batch.Items[next].Place == place;
                if (!isSent && (record.Flags & Record.Whole) == 0) continue;
                var item = isSent ? batch.Items[next++] : new Item { Number = double.NaN };
                if (place == fields.Length) entities.SetTags(entity, item.Value as EntityTags ?? EntityTags.None);
                else if (
                    fields[place].Scale is null
                        ? entity.SetValue(place, item.Value)
                        : SetRounded(entity, place, item.Number, fromTick, tick))
                {
                    changed |= 1UL << place;
                }
            }
            entity.Version = tick;
            return new FieldSet(
                entity.Type,
                changed,
                tags.OwnerId != entity.Tags.OwnerId,
                tags.Team != entity.Tags.Team);
        }

        // NaN hides the field. Returns whether the game's number changed.
        private bool SetRounded(EntityState entity, int place, double rounded, double fromTick, long tick)
        {
            if (entity.Type.Fields[place].Scale is not { } scale) return false;
            if (!double.IsNaN(rounded)) rounded = scale.Wrap(rounded);
            var difference = rounded - entity.Rounded[place];
            if (fromTick < tick && Math.Abs(difference) > 0)
            {
                history.Add(entity, place, scale.Wrap(difference), fromTick, tick);
            }
            entity.Rounded[place] = rounded;
            return entity.SetNumber(place, scale.Unround(rounded));
        }

        private void Announce(EntityState entity, FieldSet changed)
        {
            if (!changed.IsEmpty && entity.Entity is { } shown) signals.Changed.Queue((shown, changed));
        }
    }
}
