// A motion section has no ids. It counts its way through the entities that the client holds, and gives what each one's
// step differs by from its step of the tick before. Its check covers the key of every entity that the room meant, so a
// client that holds other entities finds another check and applies nothing (RP2).
#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Reads a frame's motion section into a batch, and keeps the steps that the next section is predicted from.
    /// </summary>
    internal sealed class MotionReader
    {
        private const int CheckBytes = 4;

        private readonly ByteReader reader = new ByteReader();
        private readonly EntityTable entities;
        private readonly Batch batch;

        // Counts the sections that have been applied. The entities of the last one are marked with this.
        private long serial;
        private (long Epoch, long Tick) last;

        public MotionReader(EntityTable entities, Batch batch) => (this.entities, this.batch) = (entities, batch);

        public void Read(Frame frame)
        {
            if (frame.Motion.Array is null) return;
            var bits = new BitReader(reader.Open(frame.Motion).Take(Math.Max(0, frame.Motion.Count - CheckBytes)));
            var stated = (uint)reader.LittleEndian(CheckBytes);
            var held = entities.InOrder;
            var follows = last == (frame.Epoch, frame.Tick - 1);
            var check = unchecked((uint)frame.Tick);
            for (long place = -1; !bits.IsAtEnd;)
            {
                place += bits.Gamma();
                if (place >= held.Count || held[(int)place].Version >= frame.Tick) throw Batch.OutOfStep("motion");
                var entity = held[(int)place];
                var firstItem = batch.Items.Count;
                if (follows && entity.SteppedIn == serial && entity.LastStep is { } predictions)
                {
                    ReadPredicted(ref bits, entity, predictions);
                }
                ReadOthers(ref bits, entity);
                batch.Steps.Add(new Record { Target = entity, FirstItem = firstItem, EndItem = batch.Items.Count });
                check = unchecked((check ^ (uint)entity.Id) * 0x2c1b3c6d + (uint)entity.Generation);
            }
            if (check != stated) throw Batch.OutOfStep("motion");
        }

        /// <summary>The section that was read last is being applied.</summary>
        public void Remember(Frame frame)
        {
            if (frame.Motion.Array is null) return;
            serial++;
            last = (frame.Epoch, frame.Tick);
            foreach (var step in batch.Steps)
            {
                if (step.Target is not { } entity) continue;
                var differences = entity.LastStep ??= new long[entity.Rounded.Length];
                Array.Clear(differences, 0, differences.Length);
                for (var i = step.FirstItem; i < step.EndItem; i++)
                {
                    differences[batch.Items[i].Place] = (long)batch.Items[i].Number;
                }
                entity.SteppedIn = serial;
            }
        }

        private void ReadPredicted(ref BitReader bits, EntityState entity, long[] predictions)
        {
            foreach (var place in entity.Type.Moving)
            {
                if (predictions[place] == 0) continue;
                var difference = predictions[place] + ByteReader.FromZigzag(bits.Gamma() - 1);
                if (difference != 0) batch.AddDifference(entity, place, difference);
            }
        }

        private void ReadOthers(ref BitReader bits, EntityState entity)
        {
            for (long place = -1, gap = bits.Gamma(); gap > 1; gap = bits.Gamma())
            {
                place += gap - 1;
                batch.AddDifference(entity, place, ByteReader.FromZigzag(bits.Gamma()));
            }
        }
    }
}
