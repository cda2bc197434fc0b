// One join: a seat that is kept across sockets. Each socket starts with a hello and gets a snapshot, after which the
// client sends again its input and all of its unanswered calls, so a reconnect needs no other recovery. There are no
// timers and no locks here: every deadline is a time that Poll compares with the clock.
#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Edgeroom
{
    /// <summary>Wires the client's parts together, and owns its status.</summary>
    internal sealed class Session : ILinkListener
    {
        private const double ResyncKind = 2;

        // After so long without a poll, the socket may have died unseen.
        private const double HitchMs = 2000;

        private readonly SharedTask joined = new SharedTask();
        private readonly PlaybackClock playback = new PlaybackClock();
        private readonly ClientPlatform platform;
        private readonly double startedAtMs;
        private readonly Schema schema;
        private readonly InputHistory inputs;
        private readonly Presenter presenter;
        private readonly Calls calls;
        private readonly Matchmaker? matchmaker;
        private readonly Journey journey;
        private readonly Greeter greeter;
        private readonly RetryPolicy retries;
        private readonly Dialer dialer;
        private readonly UpdateSender sender;
        private readonly ClockKeeper clockKeeper;
        private Departure? departure;
        private RoomException? closeReason;
        private string lastLoss = "";
        private double polledAtMs;
        private bool isPolling, owesTravelSignal;

        public Session(
            GameDefinition game,
            RoomUrl url,
            IReadOnlyDictionary<string, string>? matchTags,
            Introduction introduction,
            ClientPlatform platform,
            Action<Entity, FieldValues, MoveContext>? move)
        {
            (this.platform, startedAtMs, schema, GuestKey) =
                (platform, platform.NowMs, game.Schema, introduction.GuestKey);
            Signals = new Signals(Announcer);
            Replica = new Replica(game, state => game.CreateEntity(state, presenter), Signals, Stats, AskForSnapshot);
            inputs = new InputHistory(schema.Input, game.DefaultInput);
            var prediction = move is null
                ? null
                : new AvatarPrediction(game, move, Replica, inputs, playback, Announcer, Signals, Stats);
            presenter = new Presenter(Replica, playback, inputs, prediction);
            calls = new Calls(Announcer);
            Events = new EventQueue(schema, Announcer, Stats);
            journey = new Journey(url);
            greeter = new Greeter(game, introduction, predicts: move != null);
            retries = new RetryPolicy(introduction.CanRenewToken);
            dialer = new Dialer(platform, introduction, journey, this, Stats);
            sender = new UpdateSender(Replica, playback, inputs, calls, Events, dialer);
            clockKeeper = new ClockKeeper(playback, sender, Replica, predicts: move != null);
            if (matchTags is null) dialer.Dial();
            else matchmaker = new Matchmaker(url, matchTags, introduction, platform);
        }

        public Announcer Announcer { get; } = new Announcer();
        public RoomStats Stats { get; } = new RoomStats();
        public Signals Signals { get; }
        public Replica Replica { get; }
        public EventQueue Events { get; }
        public string? GuestKey { get; }
        public RoomStatus Status { get; private set; }
        public double JoinProgress { get; private set; }
        public Task Joined => joined.ForOneAwaiter();
        public double RoomMs => playback.RoomMs(NowMs, Stats.RoundTripMs);

        private double NowMs => platform.NowMs - startedAtMs;

        public void Poll()
        {
            if (isPolling)
            {
                throw new InvalidOperationException(
                    "Poll was called from one of its own callbacks. Call it only from the game's loop.");
            }
            isPolling = true;
            try
            {
                PollOnce();
            }
            finally
            {
                isPolling = false;
            }
            Announcer.ThrowUnheard();
        }

        public Task<T> Call<T>(string name, Dictionary<string, object?> args, Func<object?, Visit, T> decode)
        {
            var (answer, visit) = (new TaskCompletionSource<T>(), Replica.Entities.Visit);
            void Resolve(object? plain)
            {
                try
                {
                    answer.SetResult(decode(plain, visit));
                }
                catch (RoomException cause)
                {
                    var problem = $"{name} has run, but its result is of another version of the game.";
                    answer.SetException(new RoomException("schema_mismatch", problem, cause));
                }
            }

            try
            {
                if (closeReason != null) throw new RoomException(closeReason.Code, closeReason.Message);
                ValueCheck.Fields(Shape.Find(schema.Commands, name)?.Fields ?? Array.Empty<Spec>(), args, name);
                if (journey.Forwarded == "follow") calls.RefuseOnArrival(answer.SetException);
                else calls.Add(name, args, playback.DrawnTick, Resolve, answer.SetException);
                sender.Flush(NowMs);
            }
            catch (RoomException refusal)
            {
                Announcer.Complete(() => answer.SetException(refusal));
            }
            return answer.Task;
        }

        /// <summary>
        /// Input holds from the step after the one being drawn, so what is on the screen never jumps.
        /// </summary>
        public void SetInput(Dictionary<string, object?> values)
        {
            if (Status == RoomStatus.Closed) return;
            var nowMs = NowMs;
            inputs.Set(values, playback.StepAt(nowMs) + 1, playback.DrawnTick, Replica.Limits);
            if (inputs.HasUnsent) sender.InputChanged(nowMs);
            sender.Flush(nowMs);
        }

        public void Wake()
        {
            clockKeeper.Slipped();
            dialer.Wake(NowMs);
        }

        /// <summary>The commands that can still be sent go first.</summary>
        public Task Leave(RoomException? reason = null)
        {
            sender.Flush(NowMs);
            departure ??= new Departure(dialer.TakeOpenSocket(), NowMs);
            Close(reason);
            return departure.Done.ForOneAwaiter();
        }

        public void Dispose()
        {
            Leave();
            departure?.StopWaiting();
        }

        void ILinkListener.Opened()
        {
            Replica.SocketOpened();
            clockKeeper.SocketOpened();
            SayHello();
        }

        void ILinkListener.Received(object message)
        {
            try
            {
                if (message is Frame frame && Replica.Check(frame)) Apply(frame);
                else if (message is TravelNotice notice) Travel(notice);
                else if (message is SchemaOffer offer && greeter.Accept(offer)) SayHello();
            }
            catch (RoomException error)
            {
                if (error.Code == "schema_mismatch") Leave(error);
                else Lost(error);
            }
        }

        void ILinkListener.ReceivedDamaged() => Replica.Resync("bad_frame");

        void ILinkListener.Survived() => clockKeeper.SocketSurvived(Status == RoomStatus.Connected, NowMs);

        public void Lost(RoomException reason)
        {
            dialer.HangUp();
            sender.Close();
            var stage = Status != RoomStatus.Joining
                ? Stage.Joined
                : Replica.Welcome is null ? Stage.Knocking : Stage.Streaming;
            if (journey.TurnBackAfter(reason.Code)) dialer.Dial();
            else if (stage == Stage.Knocking && matchmaker?.AskAgainAfter(reason.Code) == true) return;
            else if (retries.LongestWaitMs(reason.Code, stage, NowMs) is { } waitMs) Reconnect(reason, waitMs);
            else Close(reason);
        }

        private void PollOnce()
        {
            var nowMs = NowMs;
            if (nowMs - polledAtMs > HitchMs) dialer.Wake(nowMs);
            polledAtMs = nowMs;
            if (matchmaker?.IsAsking == true) PollMatch(matchmaker);
            if (Events.DeliverWaiting()) sender.Acknowledge(null, nowMs);
            dialer.Poll(nowMs);
            if (Status != RoomStatus.Closed) presenter.Draw(nowMs);
            Announcer.Flush();
            Announcer.FlushCompletions();
            sender.Flush(NowMs);
            departure?.Poll(nowMs);
        }

        private void PollMatch(Matchmaker asking)
        {
            try
            {
                if (asking.Poll(polledAtMs) is not { } room) return;
                journey.StartAt(room);
                dialer.Dial();
            }
            catch (RoomException refusal)
            {
                Close(refusal);
            }
        }

        private void SayHello() => dialer.Send(greeter.Hello(journey, Replica, NowMs));

        private void AskForSnapshot(byte[] heldChunks) =>
            dialer.Send(PackWriter.Pack(new object?[] { ResyncKind, heldChunks }));

        // The replica shows the whole frame before any callback, event or result does, so all of them find its entities
        // (CM3, CM5).
        private void Apply(Frame frame)
        {
            var (nowMs, wasStreaming, wasJoining) = (polledAtMs, Replica.IsStreaming, Status == RoomStatus.Joining);
            if (frame.IsSnapshot && journey.Forwarded == "follow") inputs.DropReferences();
            presenter.Apply(frame, nowMs);
            calls.Settle(frame.Results, areEarly: frame.IsSnapshot && Replica.IsStreaming);
            if (frame.IsSnapshot) SnapshotBegan(nowMs);
            if ((frame.IsSnapshot || wasStreaming) && !Replica.IsStreaming) SnapshotEnded();
            if (Status == RoomStatus.Joining && frame.Notes.Remaining is > 0 and var remaining)
            {
                double come = Replica.Entities.ConfirmedCount;
                JoinProgress = Math.Max(JoinProgress, come / (come + remaining));
            }
            Announcer.Flush();
            Events.Receive(frame.Events, Replica.Entities.Visit, nowMs, wasJoining);
            if (Status != RoomStatus.Closed) Signals.FrameApplied.Queue(true);
            Announcer.Flush();
            clockKeeper.FrameApplied(NowMs);
            sender.Acknowledge(frame, nowMs);
            Announcer.FlushCompletions();
        }

        // From here on the room takes input and commands.
        private void SnapshotBegan(double nowMs)
        {
            Stats.Snapshots++;
            journey.Arrive();
            retries.Admitted();
            dialer.Established();
            inputs.SendAgain();
            calls.SendAgain(Replica.Limits);
            sender.Open(Replica.Limits, nowMs);
        }

        private void SnapshotEnded()
        {
            if (Status == RoomStatus.Joining) Announcer.Complete(() => joined.Complete());
            calls.ReleaseWithheld();
            if (owesTravelSignal) Signals.Travelled.Queue(Replica.Welcome?.Room ?? "");
            if (Status != RoomStatus.Connected) Signals.StatusChanged.Queue((RoomStatus.Connected, null));
            (Status, JoinProgress, owesTravelSignal) = (RoomStatus.Connected, 1, false);
        }

        // The seat is in another room, or further on. All that is numbered for a seat starts again there (XR3).
        private void Travel(TravelNotice notice)
        {
            var hasHadSeat = Replica.Welcome != null;
            sender.Close();
            if (hasHadSeat && !journey.IsUnderway)
            {
                calls.LeaveRoom(notice.Results);
                Events.LeaveRoom();
                inputs.LeaveRoom();
                owesTravelSignal = true;
            }
            if (hasHadSeat) Replica.Expect(notice.Room);
            if (journey.GoOn(notice, hasHadSeat)) dialer.Dial();
            else Lost(new RoomException("seat_expired", "The rooms keep sending this player on. Join again."));
        }

        // A room that refuses to open may be mended by a deploy, so the client keeps trying, and says why it has to.
        private void Reconnect(RoomException reason, double longestWaitMs)
        {
            dialer.Retry(longestWaitMs, NowMs);
            if (Status == RoomStatus.Joining) return;
            var isNews = Status == RoomStatus.Connected || (reason.Code != "unreachable" && reason.Code != lastLoss);
            if (isNews) Signals.StatusChanged.Queue((RoomStatus.Reconnecting, reason));
            (Status, lastLoss) = (RoomStatus.Reconnecting, reason.Code);
        }

        private void Close(RoomException? reason)
        {
            if (Status == RoomStatus.Closed) return;
            var cause = closeReason = reason
                ?? new RoomException("left", "This client has left the room. Join again to play on.");
            Status = RoomStatus.Closed;
            matchmaker?.Cancel();
            sender.Close();
            dialer.Close();
            calls.Abandon(cause);
            Announcer.Complete(() => joined.Complete(cause));
            if (cause.Code == "room_closed") Replica.Entities.DespawnAll(DespawnReason.RoomClosed);
            Signals.StatusChanged.Queue((RoomStatus.Closed, reason));
        }
    }
}
