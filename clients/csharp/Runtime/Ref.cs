#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Names one life of one entity in one room. An entity converts to one, and <see cref="Room.Get"/> resolves it.
    /// </summary>
    public readonly struct Ref<T> : IEquatable<Ref<T>> where T : Entity
    {
        private readonly Visit? visit;

        internal Ref(long id, long generation, Visit? visit) =>
            (Id, Generation, this.visit) = (id, generation, visit);

        /// <summary>The entity's <see cref="Entity.Id"/>.</summary>
        public long Id { get; }

        /// <summary>The entity's <see cref="Entity.Generation"/>.</summary>
        public long Generation { get; }

        /// <summary>Whether it is from a room that was left. Its key may mean another entity here (XR3).</summary>
        internal bool IsLeftBehind => visit?.IsOver == true;

        /// <summary>The reference to an entity, or null for null.</summary>
        public static implicit operator Ref<T>?(T? entity) =>
            entity is null ? default(Ref<T>?) : new Ref<T>(entity.Id, entity.Generation, entity.State.Visit);

        /// <summary>Whether both name the same life.</summary>
        public static bool operator ==(Ref<T> left, Ref<T> right) => left.Equals(right);

        /// <summary>Whether they name different lives.</summary>
        public static bool operator !=(Ref<T> left, Ref<T> right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(Ref<T> other) =>
            Id == other.Id && Generation == other.Generation
                && (visit == other.visit || !(IsLeftBehind || other.IsLeftBehind));

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Ref<T> other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(Id, Generation);

        /// <inheritdoc/>
        public override string ToString() => $"{Id}:{Generation}";
    }
}
