#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// One player's copy of the room. A frame is checked whole before any of it is applied, so one that is damaged,
    /// repeated or out of turn leaves the copy as it was. Call <see cref="Check"/>, and <see cref="Apply"/> at once if
    /// it passes.
    /// </summary>
    internal sealed class Replica
    {
        private readonly Batch batch = new Batch();
        private readonly Schema schema;
        private readonly Terrain terrain;
        private readonly RecordReader records;
        private readonly MotionReader motion;
        private readonly BatchApplier applier;
        private readonly RoomStats stats;
        private readonly Action<byte[]> askForSnapshot;
        private FrameOrder order = new FrameOrder();
        private WireType[] types = Array.Empty<WireType>(), checkedTypes = Array.Empty<WireType>();
        private EntityState? avatar;

        // The room whose snapshot is to replace all this.
        private string? destination;

        public Replica(
            GameDefinition game,
            Func<EntityState, Entity> createEntity,
            Signals signals,
            RoomStats stats,
            Action<byte[]> askForSnapshot)
        {
            var overlays = new Overlays();
            (schema, this.stats, this.askForSnapshot) = (game.Schema, stats, askForSnapshot);
            terrain = new Terrain(game.Materials, signals);
            World = new VoxelWorld(terrain, overlays);
            Entities = new EntityTable(createEntity, overlays, signals);
            records = new RecordReader(Entities, batch, stats);
            motion = new MotionReader(Entities, batch);
            applier = new BatchApplier(Entities, History, batch, signals, stats);
        }

        public EntityTable Entities { get; }
        public MotionHistory History { get; } = new MotionHistory();
        public VoxelWorld World { get; }
        public Welcome? Welcome { get; private set; }
        public RoomLimits Limits => Welcome?.Limits ?? RoomLimits.Usual;
        public EntityState? Avatar => avatar?.IsAlive == true ? avatar : null;
        public long Epoch => order.Epoch;
        public long FrameNumber => order.Number;
        public long Tick { get; private set; }

        /// <summary>Whether more of the last snapshot is to come.</summary>
        public bool IsStreaming { get; private set; }

        public byte[] HeldChunks() => Edgeroom.HeldChunks.Encode(terrain.Chunks, Limits.MessageBytes / 2);

        public void SocketOpened() => order.Restart();

        /// <summary>What is here stays on show until that room's snapshot comes, and no other frame applies.</summary>
        public void Expect(string room) => (order, destination) = (new FrameOrder(), room);

        /// <summary>Only a snapshot can mend the replica. A reason is counted.</summary>
        public void Resync(string? reason)
        {
            if (reason != null) stats.Reject(reason);
            if (order.AwaitSnapshot()) askForSnapshot(HeldChunks());
        }

        /// <summary>Whether the frame can be applied. Throws only <c>schema_mismatch</c>.</summary>
        public bool Check(Frame frame)
        {
            var whyNot = frame.Notes.Welcome is { } welcome && !Accepts(welcome)
                ? "other_instance"
                : order.WhyNot(frame);
            if (whyNot == FrameOrder.Gap) Resync(whyNot);
            else if (whyNot != null) stats.Reject(whyNot);
            if (whyNot != null) return false;
            try
            {
                batch.Clear();
                checkedTypes = frame.IsSnapshot
                    ? TypesOf(frame.Notes.Welcome ?? throw Plain.Damaged("A snapshot has no welcome."))
                    : types;
                terrain.Check(frame);
                motion.Read(frame);
                records.Read(frame, checkedTypes);
                return true;
            }
            catch (RoomException error) when (error.Code != "schema_mismatch")
            {
                if (frame.IsSnapshot) order.SpoilSnapshot();
                Resync(error.Code);
                return false;
            }
        }

        public void Apply(Frame frame, double drawnTick)
        {
            var notes = frame.Notes;
            order.Pass(frame);
            Tick = frame.Tick;
            if (frame.IsSnapshot && notes.Welcome is { } welcome) BeginSnapshot(welcome, notes.Remaining > 0);
            terrain.Apply(frame);
            motion.Remember(frame);
            applier.Apply(frame.Tick, drawnTick);
            batch.Clear();
            if (notes.NamesAvatar)
            {
                avatar = notes.Avatar is var (id, generation) ? Entities.Shown(id, generation) : null;
            }
            if (!IsStreaming || notes.Remaining != 0) return;
            IsStreaming = false;
            Entities.EndSnapshot();
        }

        private bool Accepts(Welcome welcome) =>
            destination is null ? Welcome is null || welcome.Instance == Welcome.Instance : welcome.Room == destination;

        private WireType[] TypesOf(Welcome welcome)
        {
            if (welcome.Fingerprint == Welcome?.Fingerprint) return types;
            var room = new Schema(welcome.Schema);
            Compatibility.Check(schema, room);
            return Array.ConvertAll(room.Entities, type => new WireType(type, schema));
        }

        private void BeginSnapshot(Welcome welcome, bool streams)
        {
            if (destination != null) Entities.LeaveRoom();
            (Welcome, types, IsStreaming, destination) = (welcome, checkedTypes, streams, null);
            History.Restart(welcome.TickRate);
            Entities.BeginSnapshot();
            // The game hears of those that are gone before it hears of new ones.
            if (!streams)
            {
                Entities.EndSnapshot(
                    new HashSet<(long, long)>(batch.Records.Select(spawn => (spawn.Id, spawn.Generation))));
            }
        }
    }
}
