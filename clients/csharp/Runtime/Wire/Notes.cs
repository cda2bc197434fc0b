#nullable enable
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>The part of a frame that changes seldom. A note that is null has not changed.</summary>
    internal sealed class Notes
    {
        public static readonly Notes None = new Notes(new Dictionary<string, object?>());

        public readonly Welcome? Welcome;
        public readonly CellMaterial[]? Materials;
        public readonly double? OriginMs;
        public readonly long? Pressed, CarriedFrom, Remaining, AcknowledgeMs;

        /// <summary>Whether the frame says what the avatar is. <see cref="Avatar"/> is then null for none.</summary>
        public readonly bool NamesAvatar;
        public readonly (long Id, long Generation)? Avatar;

        public Notes(Dictionary<string, object?> keys)
        {
            long? CountAt(string key) => keys.At(key) is { } value ? Plain.Count(value) : null;
            if (keys.At("welcome") is { } welcome) Welcome = new Welcome(Plain.Object(welcome));
            if (keys.At("materials") is { } materials) Materials = CellMaterial.ListOf(materials);
            if (keys.At("originMs") is { } originMs) OriginMs = Plain.Number(originMs);
            Pressed = CountAt("pressed");
            CarriedFrom = CountAt("carriedFrom");
            Remaining = CountAt("remaining");
            AcknowledgeMs = CountAt("acknowledgeMs");
            NamesAvatar = keys.TryGetValue("avatar", out var avatar);
            if (avatar is null) return;
            var key = Plain.List(avatar, 2);
            Avatar = (Plain.Count(key[0]), Plain.Count(key[1]));
        }
    }
}
