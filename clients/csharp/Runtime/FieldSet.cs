#nullable enable

namespace Edgeroom
{
    /// <summary>Some of an entity's fields.</summary>
    public readonly struct FieldSet
    {
        private readonly WireType? type;
        private readonly ulong places;
        private readonly bool ownerId, team;

        internal FieldSet(WireType type, ulong places, bool ownerId = false, bool team = false) =>
            (this.type, this.places, this.ownerId, this.team) = (type, places & type.KnownPlaces, ownerId, team);

        internal bool IsEmpty => places == 0 && !ownerId && !team;

        /// <summary>
        /// Takes a field's name as the game's definition spells it, or <c>ownerId</c> or <c>team</c>.
        /// </summary>
        public bool Contains(string fieldName) => fieldName switch
        {
            "ownerId" => ownerId,
            "team" => team,
            _ => type?.PlaceOf(fieldName) is >= 0 and var place && (places >> (int)place & 1) != 0,
        };
    }
}
