#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>
    /// What a client says to be seated: who it is, what it holds already, and which schema it can play with.
    /// </summary>
    internal sealed class Greeter
    {
        private const double HelloKind = 0;

        private readonly Schema schema;
        private readonly Introduction introduction;
        private readonly bool predicts;
        private long fingerprint;

        public Greeter(GameDefinition game, Introduction introduction, bool predicts) =>
            (schema, fingerprint, this.introduction, this.predicts) =
                (game.Schema, game.Fingerprint, introduction, predicts);

        public byte[] Hello(Journey journey, Replica replica, double nowMs)
        {
            var hello = new Dictionary<string, object?>
            {
                ["fingerprint"] = fingerprint,
                ["predicts"] = predicts,
                ["clockMs"] = Math.Floor(nowMs),
            };
            if (introduction.Name != null) hello["name"] = introduction.Name;
            if (replica.Welcome is { } welcome && !journey.IsUnderway)
            {
                hello["resume"] =
                    new Dictionary<string, object?> { ["instance"] = welcome.Instance, ["client"] = welcome.Client };
                hello["held"] = replica.HeldChunks();
            }
            else
            {
                (hello["args"], hello["settings"]) = (introduction.Args, introduction.Settings);
                if (journey.Forwarded != null) hello["forwarded"] = journey.Forwarded;
                else if (journey.StaleTicket != null) hello["staleTicket"] = journey.StaleTicket;
            }
            return PackWriter.Pack(new object?[] { HelloKind, hello });
        }

        /// <summary>
        /// Returns whether the room waits for another hello. Throws <c>schema_mismatch</c> or <c>room_outdated</c>
        /// (DP1).
        /// </summary>
        public bool Accept(SchemaOffer offer)
        {
            if (offer.Fingerprint == fingerprint) return false;
            try
            {
                Compatibility.Check(schema, new Schema(offer.Schema));
            }
            catch (RoomException cause) when (offer.IsOutdated && cause.Code == "schema_mismatch")
            {
                const string problem = "The room still runs the game from before a deploy, which this client does "
                    + "not fit. Try again in a few minutes.";
                throw new RoomException("room_outdated", problem, cause);
            }
            fingerprint = offer.Fingerprint;
            return true;
        }
    }
}
