#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using TrialGame;

namespace Edgeroom.Tests
{
    /// <summary>Short stories on a scripted socket. Each gives what came of it.</summary>
    internal sealed class Habits
    {
        private readonly Dictionary<string, Run> runs;

        public Habits(Dictionary<string, Run> runs) => this.runs = runs;

        public object All() => new
        {
            BackOff = BackOff(),
            Silence = Silence(),
            Woken = Woken(),
            Kicked = Kicked(),
            Tokens = Tokens(),
            Rematch = Rematch(),
            Mistakes = Mistakes(),
            Throwing = Throwing(),
            LateHandler = LateHandler(),
            Cancelled = Cancelled(),
            Rate = Rate(),
            TurnedBack = TurnedBack(),
            LeftBehind = LeftBehind(),
            Awaiters = new { WithoutContext = Awaiters(null), WithContext = Awaiters(new EngineContext()) },
            SignedOut = SignedOut(),
            KeptList = KeptList(),
            OddRoomName = OddRoomName(),
        };

        private Replay Joined(JoinOptions? options = null) => new Replay(runs["fields"], options).Join();

        private static string Outcome(Task task) =>
            task.Exception?.InnerException is RoomException error ? error.Code : task.IsCompleted ? "done" : "pending";

        private static string Thrown(Action act)
        {
            try
            {
                act();
                return "nothing";
            }
            catch (Exception error)
            {
                return error is RoomException refusal ? $"{refusal.Code}: {refusal.Message}" : error.Message;
            }
        }

        private static List<string> Statuses(Room room)
        {
            var statuses = new List<string>();
            room.StatusChanged += (status, reason) => statuses.Add($"{status} {reason?.Code}");
            return statuses;
        }

        private object BackOff()
        {
            var replay = Joined();
            var (statuses, waitsMs) = (Statuses(replay.Room), new List<double>());
            for (var i = 0; i < 8; i++)
            {
                var lostAtMs = replay.Platform.ClockMs;
                replay.Tell(SocketEvent.Closed(1006, ""));
                replay.Open();
                waitsMs.Add(replay.Platform.Sockets[^1].DialledAtMs - lostAtMs);
            }
            return new { statuses, waitsMs, OpenSockets = replay.Platform.Sockets.Count(socket => !socket.IsDisposed) };
        }

        private object Silence()
        {
            var replay = Joined();
            var socket = replay.Platform.Sockets[0];
            for (var i = 0; i < 6; i++)
            {
                replay.Wait(5000);
                replay.Tell(SocketEvent.Text("pong"));
            }
            replay.Wait(19_900);
            var before = replay.Room.Status;
            replay.Wait(200);
            return new { socket.Pings, before, After = replay.Room.Status };
        }

        private object Woken()
        {
            var (alive, dead) = (Joined(), Joined());
            foreach (var replay in new[] { alive, dead })
            {
                replay.Platform.ClockMs += 60_000;
                replay.Room.Wake();
                replay.Wait(100);
            }
            alive.Tell(SocketEvent.Text("pong"));
            foreach (var replay in new[] { alive, dead }) replay.Wait(2400);
            return new
            {
                Alive = alive.Room.Status,
                AskedForSnapshot = alive.Platform.Sent.Any(message => message[1] == 2),
                Dead = dead.Room.Status,
            };
        }

        private object Kicked()
        {
            var replay = Joined();
            var (statuses, unanswered) = (Statuses(replay.Room), replay.Room.Commands.Earn());
            replay.Tell(SocketEvent.Closed(4008, "kicked: Be nice."));
            var later = replay.Room.Commands.Earn();
            replay.Wait(10_000);
            return new
            {
                statuses,
                Unanswered = Outcome(unanswered),
                Later = Outcome(later),
                Sockets = replay.Platform.Sockets.Count,
            };
        }

        private object Tokens()
        {
            var asked = new List<string>();
            var replay = Joined(
                new JoinOptions
                {
                    TokenSource = room => { asked.Add(room); return Task.FromResult($"token {asked.Count}?"); },
                });
            while (true)
            {
                replay.Tell(SocketEvent.Closed(4001, "unauthorized: It has expired."));
                if (replay.Room.Status == RoomStatus.Closed)
                {
                    return new { asked, Offered = replay.Platform.Sockets[^1].Subprotocols };
                }
                replay.Open();
            }
        }

        private static object Rematch()
        {
            var platform = new ScriptedPlatform();
            platform.Answers.Enqueue("{\"room\":\"a/1\"}");
            platform.Answers.Enqueue("{\"error\":{\"code\":\"overloaded\",\"message\":\"Try later.\"}}");
            var options = new JoinOptions { Platform = platform, GuestKey = "key" };
            var room = TrialRoom.JoinOrCreate(
                "https://game.test/v1/",
                new Dictionary<string, string> { ["mode"] = "duel" },
                options);
            room.Poll();
            platform.Sockets[0].Incoming.Enqueue(SocketEvent.Closed(4005, "room_full"));
            for (var i = 0; i < 3; i++) room.Poll();
            return new { platform.Requests, Url = platform.Sockets[0].Url.AbsoluteUri, Joined = Outcome(room.Joined) };
        }

        private object Mistakes()
        {
            var replay = Joined();
            var room = replay.Room;
            var tooOften = room.Commands.Echo(new ShowResult(), times: 10);
            var halfALetter = room.Commands.Echo(new ShowResult { Label = "\ud83d" });
            var tooLong =
                room.Commands.Echo(new ShowResult { Spare = Enumerable.Repeat(new string('a', 1000), 100).ToList() });
            var calls = Enumerable.Range(0, 257).Select(_ => room.Commands.Earn()).ToList();
            var beforePoll = Outcome(tooOften);
            room.Poll();
            return new
            {
                beforePoll, TooOften = tooOften.Exception?.InnerException?.Message, HalfALetter = Outcome(
                    halfALetter), TooLong = Outcome(tooLong),
                LastAllowed = Outcome(calls[255]), OneTooMany = Outcome(calls[256]),
                Input = Thrown(() => room.SetInput(new TrialInput { East = double.NaN })),
                Presses =
                    Thrown(() => { for (var i = 0; i < 257; i++) room.SetInput(new TrialInput { Jump = true }); }),
                Write = Thrown(() => room.All<Hero>()[0].X = 1),
                Url = Thrown(() => TrialRoom.Join("game.test/rooms/a")),
            };
        }

        private object Throwing()
        {
            var replay = new Replay(runs["fields"]);
            var heard = 0;
            replay.Room.Spawned += _ => throw new InvalidOperationException("A fault of the game's.");
            replay.Room.Spawned += _ => heard++;
            var unheard = Thrown(() => replay.Join());
            var (status, reported) = (replay.Room.Status, new List<string>());
            var other = new Replay(runs["fields"]);
            other.Room.Spawned += _ => other.Room.Poll();
            other.Room.HandlerFailed += error => reported.Add(error.Message);
            other.Join();
            return new { unheard, heard, status, reported };
        }

        private object LateHandler()
        {
            var replay = new Replay(runs["answers"]);
            var totals = new List<long>();
            foreach (var step in runs["answers"].Steps.TakeWhile(step => step.At("about") is not "events"))
            {
                replay.Take(step);
            }
            replay.Wait(300);
            var acknowledgedBefore = replay.Platform.Sent[^1][5];
            replay.Room.Events.Earned += earned => totals.Add(earned.Total);
            var beforePoll = totals.Count;
            replay.Room.Events.Shown += _ => { };
            replay.Wait(300);
            return new
            {
                AcknowledgedBefore = (int)acknowledgedBefore,
                beforePoll,
                totals,
                AcknowledgedAfter = (int)replay.Platform.Sent[^1][5],
            };
        }

        private object Cancelled()
        {
            var unborn = new Replay(runs["fields"]);
            var left = unborn.Room.Leave();
            unborn.Room.Poll();
            var seated = Joined();
            var leaving = seated.Room.Leave();
            seated.Wait(4900);
            var whileWaiting = Outcome(leaving);
            seated.Wait(200);
            return new
            {
                unborn.Platform.Sockets.Count,
                Joined = Outcome(unborn.Room.Joined),
                Left = Outcome(left),
                whileWaiting,
                Overdue = Outcome(leaving),
            };
        }

        private object Rate()
        {
            var replay = Joined();
            // No real poll falls exactly on the border of two steps, where both of them would be due.
            replay.Wait(0.5);
            replay.Platform.Sent.Clear();
            for (var i = 0; i < 1000; i++)
            {
                replay.Room.SetInput(new TrialInput { East = i / 1000.0 });
                replay.Wait(1);
            }
            var inputMessages = replay.Platform.Sent.Count;
            for (var i = 0; i < 200; i++) replay.Room.Commands.Earn();
            return new { inputMessages, CallMessages = replay.Platform.Sent.Count - inputMessages };
        }

        private object TurnedBack()
        {
            var replay = new Replay(runs["fields"]);
            replay.Open();
            // [4, "b", "t", []]
            replay.Tell(SocketEvent.Binary(new byte[] { 0x94, 4, 0xa1, 0x62, 0xa1, 0x74, 0x90 }));
            replay.Open();
            replay.Tell(SocketEvent.Closed(4009, "seat_expired"));
            replay.Open();
            return new
            {
                Paths = replay.Platform.Sockets.Select(socket => socket.Url.AbsolutePath),
                Hellos = replay.Platform.Sent.Select(hello => Convert.ToBase64String(hello)),
            };
        }

        private object LeftBehind()
        {
            var replay = new Replay(runs["answers"]);
            var (room, relics) = (replay.Room, new List<Relic>());
            Task<ShowResult>? result = null;
            Ref<Hero>? inEvent = null;
            room.Spawned += entity => { if (entity is Relic relic) relics.Add(relic); };
            foreach (var step in runs["answers"].Steps)
            {
                if (step.At("call") is "show") result = room.Commands.Show();
                else replay.Take(step);
            }
            room.Events.Shown += shown => inEvent = shown.Keeper;
            room.Poll();
            var calls = new[] { inEvent, relics[0].Keeper, result?.Result.Keeper }.Select(room.Commands.Greet).ToList();
            room.Poll();
            Ref<Entity>? old = relics[0], fresh = room.Avatar;
            return new
            {
                InEvent = Outcome(calls[0]),
                InField = Outcome(calls[1]),
                InResult = Outcome(calls[2]),
                HaveOneKey = $"{old}" == $"{fresh}",
                AreEqual = old == fresh,
            };
        }

        // Gives how many of six awaits went on inside a poll.
        private int Awaiters(SynchronizationContext? context)
        {
            SynchronizationContext.SetSynchronizationContext(context);
            var replay = new Replay(runs["fields"]);
            var (thread, resumed) = (Environment.CurrentManagedThreadId, 0);
            async Task Await(Task task)
            {
                await task;
                if (Environment.CurrentManagedThreadId == thread) resumed++;
            }

            for (var i = 0; i < 3; i++) _ = Await(replay.Room.Joined);
            replay.Join();
            for (var i = 0; i < 3; i++) _ = Await(replay.Room.Leave());
            replay.Tell(SocketEvent.Closed(1000, "left"));
            SynchronizationContext.SetSynchronizationContext(null);
            return resumed;
        }

        private static object SignedOut()
        {
            var platform = new ScriptedPlatform();
            platform.Answers.Enqueue("{\"room\":\"a\"}");
            Room? room = null;
            var options = new JoinOptions
            {
                Platform = platform,
                TokenSource = _ => { room?.Leave(); return Task.FromResult("last"); },
            };
            (room = TrialRoom.Join("https://game.test/rooms/a", options)).Poll();
            (room = TrialRoom.JoinOrCreate("https://game.test", options: options)).Poll();
            return new { Sockets = platform.Sockets.Count, platform.Requests };
        }

        private object KeptList()
        {
            var replay = new Replay(runs["lives"]);
            var kept = new List<(IReadOnlyList<Mote> Given, Mote[] Copy)>();
            foreach (var step in runs["lives"].Steps)
            {
                replay.Take(step);
                kept.Add((replay.Room.All<Mote>(), replay.Room.All<Mote>().ToArray()));
            }
            return new
            {
                Lengths = kept.Select(each => each.Copy.Length).Distinct().OrderBy(length => length),
                Changed = kept.Count(each => !each.Given.SequenceEqual(each.Copy)),
            };
        }

        private static object OddRoomName()
        {
            var platform = new ScriptedPlatform();
            TrialRoom.Join("https://game.test/rooms/%EF%BF%BE", new JoinOptions { Platform = platform }).Poll();
            return platform.Sockets.Select(socket => socket.Url.AbsolutePath);
        }

        /// <summary>As an engine's does, it runs nothing that is posted to it until a later frame.</summary>
        private sealed class EngineContext : SynchronizationContext
        {
            public override void Post(SendOrPostCallback callback, object? state) { }
        }
    }
}
