#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>
    /// A room as one player sees it. <c>edgeroom generate --csharp</c> writes a game's subclass, which joins, sets
    /// input and has the game's commands and events.
    /// </summary>
    /// <remarks>
    /// Use a room from one thread, and call <see cref="Poll"/> there once per rendered frame. Entities change, events
    /// are raised and tasks complete only inside that call. It reconnects by itself until <see cref="Status"/> is
    /// closed.
    /// </remarks>
    public abstract class Room : IDisposable
    {
        private readonly Session session;

        /// <summary>
        /// For generated code. With <paramref name="matchTags"/>, the URL is the server's and not a room's.
        /// </summary>
        protected Room(
            GameDefinition game,
            string url,
            IReadOnlyDictionary<string, string>? matchTags,
            JoinOptions? options,
            FieldValues args,
            FieldValues settings,
            Action<Entity, FieldValues, MoveContext>? move)
        {
            options ??= new JoinOptions();
            var introduction = new Introduction(game, options, args.Plain, settings.Plain);
            session = new Session(
                game,
                new RoomUrl(url),
                matchTags,
                introduction,
                options.Platform ?? new ClientPlatform(),
                move);
        }

        /// <summary>An entity has come into view, with every field that the player may see.</summary>
        public event Action<Entity> Spawned
        {
            add => Signals.Spawned.Add(value);
            remove => Signals.Spawned.Remove(value);
        }

        /// <summary>Some of an entity's fields have changed.</summary>
        public event Action<Entity, FieldSet> Changed
        {
            add => Signals.Changed.Add(value);
            remove => Signals.Changed.Remove(value);
        }

        /// <summary>An entity has left the view. Its object keeps its last values, and is never alive again.</summary>
        public event Action<Entity, DespawnReason> Despawned
        {
            add => Signals.Despawned.Add(value);
            remove => Signals.Despawned.Remove(value);
        }

        /// <summary>The chunk at these chunk coordinates has been loaded, edited or unloaded.</summary>
        public event Action<GridPoint> ChunkChanged
        {
            add => Signals.ChunkChanged.Add(value);
            remove => Signals.ChunkChanged.Remove(value);
        }

        /// <summary>A frame from the room has been applied, and its other events have been raised.</summary>
        public event Action FrameApplied
        {
            add => Signals.FrameApplied.Add(value);
            remove => Signals.FrameApplied.Remove(value);
        }

        /// <summary>The player has been transferred to the room of this name, and its view is whole.</summary>
        public event Action<string> Travelled
        {
            add => Signals.Travelled.Add(value);
            remove => Signals.Travelled.Remove(value);
        }

        /// <summary>The room has disagreed with the avatar's prediction, in these fields.</summary>
        public event Action<Entity, FieldSet> Corrected
        {
            add => Signals.Corrected.Add(value);
            remove => Signals.Corrected.Remove(value);
        }

        /// <summary>
        /// The status has changed, or the reason for reconnecting has. The reason is null when all is well, and after
        /// leaving.
        /// </summary>
        public event Action<RoomStatus, RoomException?> StatusChanged
        {
            add => Signals.StatusChanged.Add(value);
            remove => Signals.StatusChanged.Remove(value);
        }

        /// <summary>
        /// One of the game's handlers, or its <c>move</c>, has thrown. With no handler here, <see cref="Poll"/> throws
        /// it.
        /// </summary>
        public event Action<Exception> HandlerFailed
        {
            add => session.Announcer.Failed += value;
            remove => session.Announcer.Failed -= value;
        }

        /// <summary>
        /// Completes when the first view is whole. If the join fails, it has the <see cref="RoomException"/>.
        /// </summary>
        public Task Joined => session.Joined;

        /// <summary>The share of the first view that has come, from 0 to 1. It never falls.</summary>
        public double JoinProgress => session.JoinProgress;

        /// <summary>Where the connection stands.</summary>
        public RoomStatus Status => session.Status;

        /// <summary>The name of the room that is shown. Empty until its first frame.</summary>
        public string Name => session.Replica.Welcome?.Room ?? "";

        /// <summary>What the room knows this player by. Empty until the first frame.</summary>
        public string PlayerId => session.Replica.Welcome?.PlayerId ?? "";

        /// <summary>
        /// The secret that makes this guest the same player next time. Null for a player with a token.
        /// </summary>
        public string? GuestKey => session.GuestKey;

        /// <summary>Of the last frame. It counts the room's boots.</summary>
        public long Epoch => session.Replica.Epoch;

        /// <summary>Of the last frame.</summary>
        public long Tick => session.Replica.Tick;

        /// <summary>The room's clock, in Unix milliseconds. 0 until the first frame.</summary>
        public double NowMs => session.RoomMs;

        /// <summary>The cells that the room has sent.</summary>
        public VoxelWorld World => session.Replica.World;

        /// <summary>Counters for a debug overlay.</summary>
        public RoomStats Stats => session.Stats;

        /// <summary>For generated code: the player's avatar, if it is alive.</summary>
        protected Entity? AvatarEntity => session.Replica.Avatar?.Entity;

        private Signals Signals => session.Signals;

        /// <summary>
        /// Applies what the room has sent, raises events, completes tasks and sends what is due. It never blocks.
        /// </summary>
        public void Poll() => session.Poll();

        /// <summary>The live entities of a class. The list never changes, so ask again after each poll.</summary>
        public IReadOnlyList<T> All<T>() where T : Entity => session.Replica.Entities.All<T>();

        /// <summary>
        /// The entity that a reference names. Null for null, and for one that is gone or not in view.
        /// </summary>
        public T? Get<T>(Ref<T>? reference) where T : Entity =>
            reference is { IsLeftBehind: false } key
                ? session.Replica.Entities.Shown(key.Id, key.Generation)?.Entity as T
                : null;

        /// <summary>
        /// Call it when the app resumes or the network changes. It tests the socket and sets the clocks again, or
        /// retries at once.
        /// </summary>
        public void Wake() => session.Wake();

        /// <summary>
        /// Gives up the seat, or cancels the join. Keep polling: the task completes when the seat has ended, or after 5
        /// seconds.
        /// </summary>
        public Task Leave() => session.Leave();

        /// <summary>
        /// Leaves without waiting for the room, and frees the socket. Tasks that are waiting end only if it is polled
        /// again.
        /// </summary>
        public void Dispose() => session.Dispose();

        /// <summary>For generated code: runs a command exactly once.</summary>
        protected Task<T> Call<T>(string command, FieldValues args, Codec<T> result) =>
            session.Call(command, args.Plain, result.Read);

        /// <summary>For generated code: runs a command that has no result.</summary>
        protected Task Call(string command, FieldValues args) =>
            session.Call(command, args.Plain, (_, _) => true);

        /// <summary>For generated code: replaces the input.</summary>
        protected void SendInput(FieldValues input) => session.SetInput(input.Plain);

        /// <summary>For generated code: adds a handler of one of the game's events.</summary>
        protected void Subscribe<T>(string name, Codec<T> payload, Action<T> handler) =>
            session.Events.Add(name, handler, (plain, visit) => handler(payload.Read(plain, visit)));

        /// <summary>For generated code: removes such a handler.</summary>
        protected void Unsubscribe(string name, Delegate handler) => session.Events.Remove(name, handler);
    }
}
