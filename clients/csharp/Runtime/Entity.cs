#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// One life of one entity. Generated subclasses have its fields. The object stays the same across reconnects.
    /// </summary>
    public abstract class Entity
    {
        private EntityState? state;
        private IPoses? poses;

        /// <summary>A slot that gets reused. Only with <see cref="Generation"/> does it name an entity.</summary>
        public long Id => State.Id;

        /// <summary>Counts the occupants of the slot.</summary>
        public long Generation => State.Generation;

        /// <summary>False once it has despawned.</summary>
        public bool IsAlive => State.IsAlive;

        /// <summary>The id of the player who owns it.</summary>
        public string? OwnerId => State.Tags.OwnerId;

        /// <summary>Its own team, or else its owner's.</summary>
        public string? Team => State.Tags.Team;

        internal EntityState State =>
            state ?? throw new InvalidOperationException("Only a room makes entities. Spawn one with a command.");

        /// <summary>Its type, id and generation.</summary>
        public override string ToString() => $"{State.Type.Name} {Id}:{Generation}";

        /// <summary>
        /// Without <paramref name="drawnBy"/> it is the draft that <c>move</c> is given, which alone may be written.
        /// </summary>
        internal void Bind(EntityState bound, IPoses? drawnBy) => (state, poses) = (bound, drawnBy);

        /// <summary>For generated code: a number or a bool, by its place among the generated fields.</summary>
        protected double ReadNumber(int field) => State.Numbers[State.Type.Places[field]];

        /// <summary>For generated code: a number as it is to be drawn now. NaN if the player may not see it.</summary>
        protected double ReadDrawn(int field) =>
            (poses != null && IsAlive ? poses.Of(State) : State.Numbers)[State.Type.Places[field]];

        /// <summary>For generated code: any field. It is decoded once after each change.</summary>
        protected T Read<T>(int field, Codec<T> codec)
        {
            var place = State.Type.Places[field];
            if (State.Decoded[place] is T known) return known;
            var value = codec.Read(State.PlainAt(place), State.Visit);
            State.Decoded[place] = value;
            return value;
        }

        /// <summary>For generated code: writes a number or a bool of the avatar that <c>move</c> is given.</summary>
        protected void WriteNumber(int field, double number)
        {
            if (poses != null)
            {
                throw new RoomException(
                    "read_only",
                    "Only move may write to an entity, and only to the one that it is given. Use a command.");
            }
            if (!double.IsFinite(number))
            {
                throw new RoomException(
                    "invalid_value",
                    $"move has written {number} to {this}. Write a finite number.");
            }
            var place = State.Type.Places[field];
            // What is attached goes with its parent, also when the player cannot see that (PR3).
            if (State.Tags.Attachment != null && State.Type.Fields[place].Name is "x" or "y" or "z") return;
            State.SetNumber(place, number);
        }

        /// <summary>For generated code: the same for an enum, or for a number that not everyone sees.</summary>
        protected void Write<T>(int field, Codec<T> codec, T value) =>
            WriteNumber(
                field,
                State.Type.Fields[State.Type.Places[field]].Scale?.FromPlain(codec.Write(value)) ?? double.NaN);
    }
}
