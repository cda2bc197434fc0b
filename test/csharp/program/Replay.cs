#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using TrialGame;

namespace Edgeroom.Tests
{
    /// <summary>A vector's steps, with one of its endings if it has any.</summary>
    internal sealed class Run
    {
        public string Name = "";
        public bool Predicts;
        public List<Dictionary<string, object?>> Steps = new();

        public static IEnumerable<Run> In(string folder)
        {
            static IEnumerable<Dictionary<string, object?>> ListAt(Dictionary<string, object?> holder, string key) =>
                Plain.List(holder[key]).Select(Plain.Object);
            foreach (var path in Directory.GetFiles(folder, "*.json").OrderBy(path => path, StringComparer.Ordinal))
            {
                var vector = Plain.Object(Json.Parse(File.ReadAllText(path)));
                var (name, predicts, steps) =
                    (Path.GetFileNameWithoutExtension(path), vector["predicts"] is true, ListAt(vector, "steps"));
                if (!vector.ContainsKey("endings"))
                {
                    yield return new Run { Name = name, Predicts = predicts, Steps = steps.ToList() };
                }
                else foreach (var ending in ListAt(vector, "endings"))
                {
                    yield return new Run
                    {
                        Name = $"{name}: {ending["about"]}",
                        Predicts = predicts,
                        Steps = steps.Concat(ListAt(ending, "steps")).ToList(),
                    };
                }
            }
        }
    }

    /// <summary>Plays a run to the client, and notes its state wherever the run expects one.</summary>
    internal sealed class Replay
    {
        public readonly ScriptedPlatform Platform = new ScriptedPlatform();
        public readonly TrialRoom Room;

        private readonly List<object> spawned = new(), despawned = new(), events = new(), results = new();
        private readonly Dictionary<string, object?> changed = new();
        private readonly Run run;
        private ScriptedSocket? socket;

        public Replay(Run run, JoinOptions? options = null)
        {
            this.run = run;
            options ??= new JoinOptions();
            options.Platform = Platform;
            Room = TrialRoom.Join("https://game.test/rooms/hall", options, move: run.Predicts ? Move : null);
        }

        /// <summary>As in test/conformance/game.js.</summary>
        public static void Move(Hero hero, TrialInput input, MoveContext step)
        {
            hero.X += input.East * 4 * step.Dt;
            if (input.Jump) hero.Jumps++;
        }

        public List<object> Play()
        {
            Room.Spawned += entity => spawned.Add(entity.Id);
            Room.Changed += (entity, fields) =>
                changed[$"{entity.Id}"] =
                    Written.Members(entity).Keys.Where(fields.Contains).OrderBy(name => name).ToList();
            Room.Despawned += (entity, reason) => despawned.Add(new { entity.Id, entity.Generation, Reason = reason });
            Room.Events.Earned += payload => events.Add(new object[] { "earned", payload });
            Room.Events.Spark += payload => events.Add(new object[] { "spark", payload });
            Room.Events.Shown += payload => events.Add(new object[] { "shown", payload });
            var observed = new List<object>();
            foreach (var step in run.Steps)
            {
                Take(step);
                if (step.ContainsKey("expect")) observed.Add(Observe());
            }
            return observed;
        }

        /// <summary>Plays as far as the first step that expects something.</summary>
        public Replay Join()
        {
            foreach (var step in run.Steps.TakeWhile(step => !step.ContainsKey("expect"))) Take(step);
            return this;
        }

        public void Take(Dictionary<string, object?> step)
        {
            if (step.At("wait") is double ms) Wait(ms);
            if (step.At("open") is true) Open();
            if (step.At("receive") is string message) Tell(SocketEvent.Binary(Convert.FromBase64String(message)));
            if (step.At("text") is string text) Tell(SocketEvent.Text(text));
            if (step.At("close") is object?[] close)
            {
                Tell(SocketEvent.Closed((int)Plain.Count(close[0]), Plain.Text(close[1])));
            }
            if (step.At("call") is string command) Call(command);
            if (step.At("input") is Dictionary<string, object?> input)
            {
                var aim = input.At("aim") is Dictionary<string, object?> key
                    ? Room.All<Relic>().Single(relic => relic.Id == Plain.Count(key["id"]))
                    : null;
                Room.SetInput(
                    new TrialInput { East = Plain.Number(input["east"]), Jump = input["jump"] is true, Aim = aim });
            }
        }

        public void Wait(double ms)
        {
            for (var untilMs = Platform.ClockMs + ms; Platform.ClockMs < untilMs; Room.Poll())
            {
                Platform.ClockMs = Math.Min(untilMs, Platform.ClockMs + 10);
            }
        }

        public void Open()
        {
            Room.Poll();
            for (var tries = 0; Platform.Sockets.LastOrDefault() == socket && tries < 1000; tries++) Wait(10);
            socket = Platform.Sockets[^1];
            Tell(SocketEvent.Opened());
        }

        public void Tell(SocketEvent happened)
        {
            socket?.Incoming.Enqueue(happened);
            Room.Poll();
        }

        public object Observe()
        {
            var entities = Room.All<Entity>().OrderBy(entity => entity.Id).ToList();
            var state = Written.Of(new
            {
                Room.Status, Room = Room.Name, Room.Epoch, Avatar = Room.Avatar?.Id, entities, Room.Stats.Corrections,
                Refusal = Room.Joined.Exception?.InnerException?.Message,
                Drawn = entities.ToDictionary(entity => $"{entity.Id}", PlaceOf),
                Chunks = Room.World.Chunks.ToDictionary(
                    chunk => chunk.Coordinates.ToString(),
                    chunk => (object?)HashOf(chunk)),
                spawned, changed, despawned, events, results,
                Sent = Platform.Sent.Select(message => Convert.ToBase64String(message)),
            });
            foreach (var news in new[] { spawned, despawned, events, results }) news.Clear();
            changed.Clear();
            Platform.Sent.Clear();
            return Plain.Object(state);
        }

        private static object? PlaceOf(Entity entity) => entity switch
        {
            Hero { Pose: var pose } => new { pose.X, pose.Y, pose.Z },
            Mote { Pose: var pose } => new { pose.X, pose.Y, pose.Z },
            _ => null,
        };

        private static uint HashOf(Chunk chunk) =>
            Enumerable.Range(0, 4096).Aggregate(
                0x811c9dc5,
                (hash, i) => unchecked((hash ^ (uint)chunk[i & 15, i >> 8, i >> 4 & 15]) * 0x01000193));

        private async void Call(string command)
        {
            try
            {
                object? value = null;
                if (command == "earn") value = await Room.Commands.Earn();
                else if (command == "show") value = await Room.Commands.Show();
                else await (command == "sail" ? Room.Commands.Sail() : Room.Commands.Refuse());
                results.Add(new { value });
            }
            catch (RoomException refusal)
            {
                results.Add(new { refusal.Code });
            }
        }
    }
}
