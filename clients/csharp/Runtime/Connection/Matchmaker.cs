#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>
    /// Asks a server for a room. It is polled, so the token source and the platform are called on the game's thread.
    /// </summary>
    internal sealed class Matchmaker
    {
        private const int MostMatches = 5;

        private readonly CancellationTokenSource cancellation = new CancellationTokenSource();
        private readonly RoomUrl server;
        private readonly Uri route;
        private readonly Introduction introduction;
        private readonly ClientPlatform platform;
        private readonly string tagsAndSettings;
        private Task<string>? credential, answer;
        private double deadlineMs;
        private int matches;

        public Matchmaker(
            RoomUrl server,
            IReadOnlyDictionary<string, string> tags,
            Introduction introduction,
            ClientPlatform platform)
        {
            (this.server, route, this.introduction, this.platform) =
                (server, server.Route("/match"), introduction, platform);
            tagsAndSettings =
                $"\"tags\":{Json.Write(PlainTags(tags))},\"settings\":{Json.Write(introduction.Settings)}";
        }

        public bool IsAsking { get; private set; } = true;

        public static Dictionary<string, object?> PlainTags(IReadOnlyDictionary<string, string>? tags) =>
            tags?.ToDictionary(tag => tag.Key, tag => (object?)tag.Value) ?? new Dictionary<string, object?>();

        /// <summary>The matched room, once there is one. Throws if there will be none.</summary>
        public RoomUrl? Poll(double nowMs)
        {
            if (credential is null)
            {
                (credential, deadlineMs) = (introduction.Credential(""), nowMs + HttpAnswer.DeadlineMs);
            }
            // The token source is the game's code, and may have left the room.
            if (!IsAsking || Await(nowMs) is not { } body) return null;
            (IsAsking, credential, answer) = (false, null, null);
            matches++;
            return server.Matched(Plain.Text(HttpAnswer.Read(route, body, "room").At("room")));
        }

        /// <summary>
        /// A matched seat can be taken, or its room can close, before the join arrives. Returns whether it asks for
        /// another.
        /// </summary>
        public bool AskAgainAfter(string code) =>
            IsAsking = matches < MostMatches && code is "room_full" or "room_closed" or "not_found";

        public void Cancel()
        {
            IsAsking = false;
            cancellation.Cancel();
        }

        private string? Await(double nowMs)
        {
            try
            {
                if (answer is null && credential is { IsCompleted: true })
                {
                    answer = Ask(credential.GetAwaiter().GetResult());
                }
                if (answer is { IsCompleted: true }) return answer.GetAwaiter().GetResult() ?? "";
            }
            catch (Exception cause)
            {
                throw answer is null
                    ? new RoomException("unreachable", $"Could not ask for a match: {cause.Message}", cause)
                    : HttpAnswer.Missing(route, cause);
            }
            return nowMs < deadlineMs ? null : throw HttpAnswer.Missing(route, null);
        }

        private Task<string> Ask(string secret)
        {
            var key = introduction.GuestKey is null ? "token" : "guestKey";
            return platform.Request(route, $"{{\"{key}\":{Json.Write(secret)},{tagsAndSettings}}}", cancellation.Token);
        }
    }
}
