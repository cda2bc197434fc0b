#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// The owner of which entities there are: their births, their deaths, and the lookups by key and by class.
    /// </summary>
    internal sealed class EntityTable
    {
        private readonly Dictionary<long, EntityState> confirmed = new();

        // Those from before a snapshot that is still coming in. They stay on show, and no delta applies to them (FL4).
        private readonly Dictionary<long, EntityState> unconfirmed = new();

        // The last destroyed generation of each slot, since the last snapshot.
        private readonly Dictionary<long, long> tombstones = new();
        private readonly EntityOrder order = new EntityOrder();
        private readonly Dictionary<Type, (object List, long AsOf)> byClass = new();
        private readonly List<Entity> found = new();
        private readonly Func<EntityState, Entity> createEntity;
        private readonly Overlays overlays;
        private readonly Signals signals;
        private long birthsAndDeaths;

        public EntityTable(Func<EntityState, Entity> createEntity, Overlays overlays, Signals signals) =>
            (this.createEntity, this.overlays, this.signals) = (createEntity, overlays, signals);

        public Visit Visit { get; private set; } = new Visit();
        public int ConfirmedCount => confirmed.Count;
        public List<EntityState> InOrder => order.All;

        /// <summary>The entity that records for this id build on.</summary>
        public EntityState? At(long id) => confirmed.TryGetValue(id, out var entity) ? entity : null;

        /// <summary>The entity that the game sees, which may be unconfirmed.</summary>
        public EntityState? Shown(long id) => At(id) ?? (unconfirmed.TryGetValue(id, out var entity) ? entity : null);

        public EntityState? Shown(long id, long generation) =>
            Shown(id) is { } entity && entity.Generation == generation ? entity : null;

        /// <summary>A list never changes, so a loop over it may await. Other members get another list.</summary>
        public IReadOnlyList<T> All<T>() where T : Entity
        {
            var isKnown = byClass.TryGetValue(typeof(T), out var cached);
            var list = isKnown ? (T[])cached.List : Array.Empty<T>();
            if (isKnown && cached.AsOf == birthsAndDeaths) return list;
            foreach (var state in order.All) if (state.Entity is T entity) found.Add(entity);
            foreach (var state in unconfirmed.Values) if (state.Entity is T entity) found.Add(entity);
            if (!found.SequenceEqual(list))
            {
                list = new T[found.Count];
                for (var i = 0; i < list.Length; i++) list[i] = (T)found[i];
            }
            found.Clear();
            byClass[typeof(T)] = (list, birthsAndDeaths);
            return list;
        }

        /// <summary>
        /// Why a record of this tick is about the past, if it is (RP4). The reason is a counter's name.
        /// </summary>
        public string? WhyObsolete(long id, long generation, long tick)
        {
            if (At(id) is not { } entity) return generation <= tombstones.GetValueOrDefault(id) ? "tombstone" : null;
            if (generation < entity.Generation) return "generation";
            return generation == entity.Generation && tick <= entity.Version ? "stale" : null;
        }

        public void MarkDestroyed(long id, long generation) => tombstones[id] = generation;

        /// <summary>Makes way for a snapshot: every entity waits for its spawn.</summary>
        public void BeginSnapshot()
        {
            foreach (var entity in confirmed.Values) unconfirmed[entity.Id] = entity;
            confirmed.Clear();
            order.Clear();
            tombstones.Clear();
        }

        /// <summary>
        /// Despawns what the snapshot has not had, unless it is among the spawns that are still to be applied.
        /// </summary>
        public void EndSnapshot(HashSet<(long Id, long Generation)>? coming = null)
        {
            foreach (var entity in unconfirmed.Values.ToList())
            {
                if (coming?.Contains((entity.Id, entity.Generation)) != true) Despawn(entity, DespawnReason.Resync);
            }
        }

        /// <summary>
        /// Gives the entity that a spawn is to fill in. If that life is here already, its object stays the same (RP9).
        /// </summary>
        public (EntityState Entity, bool IsNew) Admit(WireType type, long id, long generation)
        {
            var old = Shown(id);
            var wasUnconfirmed = unconfirmed.Remove(id);
            if (old != null && (old.Generation != generation || old.Type.Name != type.Name))
            {
                var isSuperseded = !wasUnconfirmed && old.Generation < generation;
                if (isSuperseded) MarkDestroyed(id, old.Generation);
                Despawn(old, isSuperseded ? DespawnReason.Destroyed : DespawnReason.Resync);
                old = null;
            }
            var entity = old ?? new EntityState(type, id, generation, Visit);
            entity.Follow(type);
            if (type.OwnType >= 0) entity.Entity ??= createEntity(entity);
            if (confirmed.TryAdd(id, entity)) order.Add(entity);
            birthsAndDeaths++;
            return (entity, old is null);
        }

        public void SetTags(EntityState entity, EntityTags tags)
        {
            overlays.Replace(entity.Id, entity.Tags.Overlay, tags.Overlay);
            entity.Tags = tags;
        }

        public void Despawn(EntityState entity, DespawnReason reason)
        {
            entity.IsAlive = false;
            unconfirmed.Remove(entity.Id);
            if (confirmed.Remove(entity.Id)) order.NoteRemoval();
            birthsAndDeaths++;
            overlays.Replace(entity.Id, entity.Tags.Overlay, null);
            if (entity.Entity is { } shown) signals.Despawned.Queue((shown, reason));
        }

        public void DespawnAll(DespawnReason reason)
        {
            foreach (var entity in confirmed.Values.Concat(unconfirmed.Values).ToList()) Despawn(entity, reason);
        }

        public void LeaveRoom()
        {
            DespawnAll(DespawnReason.Travelled);
            Visit.IsOver = true;
            Visit = new Visit();
        }
    }
}
