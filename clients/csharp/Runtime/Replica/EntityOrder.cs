#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// The confirmed entities in order of id, as a motion section counts them. It is put in order only when it is read.
    /// </summary>
    internal sealed class EntityOrder
    {
        private static readonly Comparison<EntityState> ById = (a, b) => a.Id.CompareTo(b.Id);
        private static readonly Predicate<EntityState> IsGone = entity => !entity.IsAlive;

        private readonly List<EntityState> added = new();
        private List<EntityState> ordered = new List<EntityState>(), spare = new List<EntityState>();
        private int removed;

        public List<EntityState> All
        {
            get
            {
                if (added.Count + removed > 0) Merge();
                return ordered;
            }
        }

        public void Add(EntityState entity) => added.Add(entity);

        /// <summary>
        /// One has despawned. A room with no motion never has the order read, so the dead are also dropped here.
        /// </summary>
        public void NoteRemoval()
        {
            if (++removed > (ordered.Count + added.Count) / 2) Merge();
        }

        public void Clear()
        {
            ordered.Clear();
            added.Clear();
            removed = 0;
        }

        private void Merge()
        {
            ordered.RemoveAll(IsGone);
            added.RemoveAll(IsGone);
            added.Sort(ById);
            for (int old = 0, fresh = 0; old < ordered.Count || fresh < added.Count;)
            {
                var takesOld = fresh == added.Count || (old < ordered.Count && ordered[old].Id < added[fresh].Id);
                spare.Add(takesOld ? ordered[old++] : added[fresh++]);
            }
            Clear();
            (ordered, spare) = (spare, ordered);
        }
    }
}
