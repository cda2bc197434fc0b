#nullable enable

namespace Edgeroom
{
    /// <summary>Why an entity left the view.</summary>
    public enum DespawnReason
    {
        /// <summary>The room destroyed it.</summary>
        Destroyed,

        /// <summary>It is too far away, and may come back as a new object.</summary>
        OutOfRange,

        /// <summary>The game's rules hide it, and it may come back as a new object.</summary>
        Hidden,

        /// <summary>A snapshot no longer had it.</summary>
        Resync,

        /// <summary>The player went to another room.</summary>
        Travelled,

        /// <summary>The room closed.</summary>
        RoomClosed,
    }
}
