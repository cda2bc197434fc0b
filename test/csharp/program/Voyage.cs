#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using TrialGame;

namespace Edgeroom.Tests
{
    /// <summary>
    /// Two players on a real server, with the default socket and HTTP. It reports as it goes, and the test kills the
    /// server meanwhile.
    /// </summary>
    internal sealed class Voyage
    {
        private readonly Dictionary<string, string> tags = new Dictionary<string, string> { ["mode"] = "trial \"é\"" };
        private readonly List<Room> rooms = new();
        private readonly List<(Func<bool> Holds, TaskCompletionSource<bool> Done)> conditions = new();
        private readonly List<long> earned = new();
        private readonly int thread = Environment.CurrentManagedThreadId;
        private readonly string server, token;
        private bool isPolling;
        private int strayCallbacks;

        public Voyage(string server, string token) => (this.server, this.token) = (server, token);

        /// <summary>
        /// The game loop. There is no synchronization context, so the story goes on wherever a task completes.
        /// </summary>
        public void Play()
        {
            var story = Story();
            for (var clock = Stopwatch.StartNew(); !story.IsCompleted; Thread.Sleep(2))
            {
                if (clock.Elapsed.TotalSeconds > 100) throw new TimeoutException("The story has stalled.");
                isPolling = true;
                foreach (var room in rooms.ToList()) room.Poll();
                foreach (var condition in conditions.Where(each => each.Holds()).ToList())
                {
                    conditions.Remove(condition);
                    condition.Done.SetResult(true);
                }
                isPolling = false;
            }
            story.GetAwaiter().GetResult();
        }

        private async Task Story()
        {
            var options = new JoinOptions { TokenSource = _ => Task.Run(() => token) };
            var ann = Watch(
                TrialRoom.JoinOrCreate(
                    server,
                    tags,
                    options,
                    new TrialJoinArgs { Secret = 42 },
                    new TrialSettings { Wage = 10 },
                    Replay.Move));
            ann.Events.Earned += payload => earned.Add(OnThread(payload.Total));
            await ann.Joined;
            var guest = Watch(TrialRoom.Join($"{server}/rooms/{Uri.EscapeDataString(ann.Name)}"));
            await guest.Joined;
            await Meet(ann, guest);
            await Talk(ann);
            await Walk(ann, guest);
            await Survive(ann, guest);
            await Travel(ann);
            await ann.Leave();
            await guest.Leave();
            Program.Report(new { Left = new { OnThread(ann).Status, strayCallbacks, Rejected = ann.Stats.Rejected } });
        }

        private async Task Meet(TrialRoom ann, TrialRoom guest)
        {
            var listed = RoomPage.Fetch(server, tags);
            var forged = await CodeOf(
                Watch(TrialRoom.Join($"{server}/rooms/hall", new JoinOptions { Token = "forged" })).Joined);
            await Until(() => listed.IsCompleted && guest.All<Hero>().Count == 2 && ann.World.Chunks.Count == 4);
            var seen = guest.All<Hero>().First(hero => hero.OwnerId == ann.PlayerId);
            var listing = listed.Result.Rooms.Select(room => new { room.Name, Mode = room.Tags["mode"] });
            Program.Report(
                new
                {
                    Met = new
                    {
                        ann.Name,
                        ann.PlayerId,
                        GuestId = guest.PlayerId,
                        ann.Avatar?.Secret,
                        SecretAsSeen = seen.Secret,
                        listing,
                        forged,
                    },
                });
        }

        private async Task Talk(TrialRoom ann)
        {
            var marks = new Dictionary<string, IReadOnlyList<double>> { ["z"] = new[] { 0.1 }, ["a"] = new double[0] };
            var all = new ShowResult
            {
                Flag = true, Count = -(
                    1L << 51), Depth = -10.1, Weight = 1e-300, Heading = 7, Mood = MoteMood.Shy, Label = "épée 🗡",
                Serial =
                    new Guid("0190c3a2-7b1e-7c3d-8e4f-5a6b7c8d9e0f"), Seal = new byte[] { 0, 255 }, Keeper = ann.Avatar,
                Scores = Enumerable.Range(0, 20).Select(n => 1L << 2 * n).ToList(), Bag = new Dictionary<string, long>
                {
                    ["__proto__"] = 1,
                },
                Shelf = new RelicShelf
                {
                    Title = new string('t', 300),
                    Rows = new[] { new RelicShelfRowsItem { Name = "r", Marks = marks } },
                },
            };
            var echoed = OnThread(await ann.Commands.Echo(all));
            var blockedBefore = ann.World.IsBlocked(1, -1, 1);
            await ann.Commands.Dig();
            var dug = new
            {
                blockedBefore,
                Blocked = ann.World.IsBlocked(1, -1, 1),
                Beside = ann.World.Get(2, -1, 1)?.Name == TrialMaterials.Stone,
            };
            await ann.Commands.Bar();
            var barred = new
            {
                Blocked = ann.World.IsBlocked(3, 0, 3),
                ForItself = ann.World.IsBlocked(3, 0, 3, ann.All<Relic>()[0]),
                Own = ann.World.Get(3, 0, 3)?.Name,
            };
            var keeperIsAvatar = ann.Get(echoed.Keeper) == ann.Avatar;
            Program.Report(
                new
                {
                    Talked = new
                    {
                        Sent = all,
                        echoed,
                        keeperIsAvatar,
                        Refusal = await CodeOf(ann.Commands.Refuse()),
                        dug,
                        barred,
                    },
                });
        }

        private async Task Walk(TrialRoom ann, TrialRoom guest)
        {
            var (hero, seen) = (
                ann.All<Hero>().First(each => each == ann.Avatar),
                guest.All<Hero>().First(each => each != guest.Avatar));
            var wasDrawnAhead = false;
            ann.SetInput(new TrialInput { East = 1 });
            await Until(() => (wasDrawnAhead |= hero.Pose.X > hero.X) && hero.X > 1);
            for (var i = 0; i < 3; i++) ann.SetInput(new TrialInput { Jump = true });
            await Until(
                () =>
                    seen.Jumps == 3 && Math.Abs(hero.Pose.X - hero.X) < 1e-3
                        && Math.Abs(seen.Pose.X - hero.X) < 1 / 64.0);
            Program.Report(new { Walked = new { hero.Jumps, wasDrawnAhead } });
        }

        // It keeps calls in flight from before the kill until after the restart.
        private async Task Survive(TrialRoom ann, TrialRoom guest)
        {
            var (hero, epoch, totals, inFlight) = (ann.Avatar, ann.Epoch, new List<long>(), new Queue<Task<long>>());
            for (var sinceRestart = 0; sinceRestart < 20; sinceRestart += ann.Epoch > epoch ? 1 : 0)
            {
                while (inFlight.Count < 10) inFlight.Enqueue(ann.Commands.Earn());
                totals.Add(OnThread(await inFlight.Dequeue()));
                if (totals.Count == 25) Program.Report(new { Earning = true });
            }
            while (inFlight.Count > 0) totals.Add(await inFlight.Dequeue());
            guest.Wake();
            await Until(() => guest.Epoch > epoch && guest.All<Hero>().Any(each => each.Gold == totals[^1]));
            Program.Report(
                new { Survived = new { totals, earned, IsSameObject = ann.Avatar == hero, ann.Avatar?.Gold } });
        }

        private async Task Travel(TrialRoom ann)
        {
            var (old, arrivals) = (ann.Avatar, new List<string>());
            ann.Travelled += room => arrivals.Add(OnThread(room));
            var sailed = ann.Commands.Sail();
            var meanwhile = await CodeOf(ann.Commands.Earn());
            await sailed;
            await Until(() => arrivals.Count > 0);
            var stale = await CodeOf(ann.Commands.Greet(old));
            await ann.Commands.Greet(ann.Avatar);
            Program.Report(
                new
                {
                    Travelled = new
                    {
                        arrivals,
                        meanwhile,
                        stale,
                        OldIsAlive = old?.IsAlive,
                        Total = await ann.Commands.Earn(),
                        LastEvent = earned[^1],
                    },
                });
        }

        private TrialRoom Watch(TrialRoom room)
        {
            rooms.Add(room);
            room.Spawned += entity => OnThread(entity);
            room.StatusChanged += (status, _) => OnThread(status);
            return room;
        }

        private T OnThread<T>(T value)
        {
            if (!isPolling || Environment.CurrentManagedThreadId != thread) strayCallbacks++;
            return value;
        }

        private Task Until(Func<bool> holds)
        {
            conditions.Add((holds, new TaskCompletionSource<bool>()));
            return conditions[^1].Done.Task;
        }

        private static async Task<string?> CodeOf(Task task)
        {
            try
            {
                await task;
                return null;
            }
            catch (RoomException refusal)
            {
                return refusal.Code;
            }
        }
    }
}
