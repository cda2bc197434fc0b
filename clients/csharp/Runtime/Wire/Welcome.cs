#nullable enable
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>What a snapshot says of the room, and of this client's place in it.</summary>
    internal sealed class Welcome
    {
        public readonly string Room, Instance, PlayerId;
        public readonly long Client, Fingerprint;
        public readonly double TickRate;
        public readonly RoomLimits Limits;
        public readonly CellBox? Bounds;

        /// <summary>Left plain, since it is read only when the fingerprint is a new one.</summary>
        public readonly object? Schema;

        /// <summary>By key, the versions of the chunks that the client is to keep.</summary>
        public readonly Dictionary<long, long> Held;

        public Welcome(Dictionary<string, object?> keys)
        {
            Room = Plain.Text(keys.At("room"));
            Instance = Plain.Text(keys.At("instance"));
            PlayerId = Plain.Text(keys.At("playerId"));
            Client = Plain.Count(keys.At("client"));
            Fingerprint = Plain.Count(keys.At("fingerprint"));
            TickRate = Plain.Number(keys.At("tickRate"));
            if (TickRate is <= 0 or > Edgeroom.Limits.TickRate) throw Plain.Damaged("The tick rate is out of range.");
            Limits = new RoomLimits(Plain.Object(keys.At("limits")));
            if (keys.At("bounds") is { } bounds) Bounds = CellBox.From(bounds);
            Schema = keys.At("schema");
            Held = HeldChunks.Decode(Plain.Bytes(keys.At("held")));
        }
    }

    /// <summary>What a room lets a client send.</summary>
    internal sealed class RoomLimits
    {
        /// <summary>What an update needs beside its inputs, presses and commands.</summary>
        private const int EnvelopeBytes = 128;

        /// <summary>A room's defaults, which stand in until the first welcome.</summary>
        public static readonly RoomLimits Usual = new RoomLimits();

        public readonly double MessageBytes =
            65_536, MessagesPerSecond = 120, MessageBurst = 240, UnansweredCommands = 256;

        public RoomLimits(Dictionary<string, object?> keys)
        {
            double Read(string key) =>
                Plain.Number(keys.At(key)) is > 0 and var limit
                    ? limit
                    : throw Plain.Damaged("A limit is not above 0.");
            MessageBytes = Read("messageBytes");
            MessagesPerSecond = Read("messagesPerSecond");
            MessageBurst = Read("messageBurst");
            UnansweredCommands = Read("unansweredCommands");
        }

        private RoomLimits() { }

        public bool Fits(int contentBytes) => contentBytes + EnvelopeBytes <= MessageBytes;

        public RoomException TooLarge() =>
            new RoomException("too_large", $"A message may have {MessageBytes} bytes. Send less at a time.");
    }
}
