// Client-side prediction, with reconciliation. Each frame leaves the replica as the room was after one of the client's
// steps. From there a timeline runs the game's move with the input of every later step, on a draft, so the replica
// stays the room's word. The next frame starts that run again. Where the two differ on screen, the difference fades
// out.
#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>
    /// Draws the avatar ahead of the room. Call <see cref="BeforeFrame"/> and <see cref="AfterFrame"/> around each
    /// frame.
    /// </summary>
    internal sealed class AvatarPrediction
    {
        // How long past the round trip the room's silence is taken to mean that a frame is on its way.
        private const double PatienceMs = 600, LongestRoundTripMs = 2000;

        // Below this, two results of the same arithmetic count as agreeing.
        private const double Tolerance = 1e-9;

        private readonly Smoothing smoothing = new Smoothing();
        private readonly double[] drawnBefore =
            new double[Limits.FieldsPerType], drawnAfter = new double[Limits.FieldsPerType];
        private readonly GameDefinition game;
        private readonly Action<Entity, FieldValues, MoveContext> move;
        private readonly Replica replica;
        private readonly InputHistory inputs;
        private readonly PlaybackClock playback;
        private readonly Announcer announcer;
        private readonly Signals signals;
        private readonly RoomStats stats;
        private Timeline? timeline;
        private int resetsBefore;

        // The room's last word on time: this tick ran that one of the client's steps.
        private (long Step, long Tick)? anchor;

        public AvatarPrediction(
            GameDefinition game,
            Action<Entity, FieldValues, MoveContext> move,
            Replica replica,
            InputHistory inputs,
            PlaybackClock playback,
            Announcer announcer,
            Signals signals,
            RoomStats stats)
        {
            (this.game, this.move, this.replica, this.inputs) = (game, move, replica, inputs);
            (this.playback, this.announcer, this.signals, this.stats) = (playback, announcer, signals, stats);
        }

        public void Advance(double nowMs) => timeline?.Advance(playback.StepAt(nowMs));

        /// <summary>Fills in the pose of the avatar. Returns false for any other entity.</summary>
        public bool TryDraw(EntityState entity, double[] pose, double nowMs)
        {
            if (timeline?.Suits(entity) != true) return false;
            DrawUnsmoothed(timeline, pose, nowMs);
            smoothing.Apply(pose, entity.Numbers.Length, nowMs);
            return true;
        }

        public void BeforeFrame(double nowMs)
        {
            if (timeline is null) return;
            Advance(nowMs);
            TryDraw(timeline.Avatar, drawnBefore, nowMs);
            resetsBefore = timeline.Avatar.Resets;
        }

        public void AfterFrame(Frame frame, double nowMs)
        {
            var avatar = replica.Avatar;
            if (frame.Own is { } own) avatar?.Refine(own.Exact);
            anchor = frame.Own is null ? frame.IsSnapshot ? null : anchor : (frame.Own.Step, frame.Tick);
            if (avatar?.Entity is null || anchor is not var (step, _))
            {
                timeline = null;
                return;
            }
            var goesOn = timeline?.Suits(avatar) == true && avatar.Resets == resetsBefore;
            if (timeline is null || !goesOn) timeline = new Timeline(avatar, game, RunStep);
            else if (frame.Own != null && avatar.Tags.Attachment is null) CheckAgainst(timeline, step);
            // The room sends nothing while nothing changes, so an old anchor is as good as one from a round trip ago.
            var horizon =
                (int)Math.Ceiling((Math.Min(stats.RoundTripMs, LongestRoundTripMs) + PatienceMs) / playback.TickMs);
            timeline.Restart(Math.Max(step, playback.StepAt(nowMs) - horizon), horizon);
            Advance(nowMs);
            DrawUnsmoothed(timeline, drawnAfter, nowMs);
            if (goesOn) smoothing.Begin(avatar.Type.Fields, drawnBefore, drawnAfter, nowMs);
            else smoothing.Cancel();
        }

        private void RunStep(Entity draft, long step)
        {
            if (anchor is not var (anchorStep, anchorTick) || replica.Welcome is not { } welcome) return;
            try
            {
                move(
                    draft,
                    new FieldValues(inputs.At(step), draft.State.Visit),
                    new MoveContext(1 / welcome.TickRate, anchorTick + step - anchorStep, replica.World));
            }
            catch (Exception error)
            {
                announcer.Report(error);
            }
        }

        private void DrawUnsmoothed(Timeline run, double[] pose, double nowMs)
        {
            var (fields, from, to) = (run.Avatar.Type.Fields, run.Previous, run.Latest);
            var behind = Math.Min(Math.Max(run.Step - nowMs / playback.TickMs, 0), 1);
            for (var place = 0; place < fields.Length; place++)
            {
                var change = fields[place] is { IsVolatile: true, Scale: { IsContinuous: true } scale }
                    ? scale.ShortWay(to[place] - from[place])
                    : 0;
                pose[place] = double.IsNaN(change) ? to[place] : to[place] - change * behind;
            }
        }

        // A field that only the room changes, such as a count of hit points, is news and not a correction.
        private void CheckAgainst(Timeline run, long step)
        {
            if (run.After(step) is not { } predicted || run.Avatar.Entity is not { } shown) return;
            var (type, actual) = (run.Avatar.Type, run.Avatar.Numbers);
            var (wrong, matters) = (0UL, false);
            foreach (var place in type.Places)
            {
                if (type.Fields[place] is not { IsVolatile: true, Scale: { } scale }) continue;
                if (!(Math.Abs(scale.ShortWay(predicted[place] - actual[place])) > Tolerance)) continue;
                wrong |= 1UL << place;
                matters |= scale.IsContinuous || predicted[place] != run.Start[place];
            }
            if (!matters) return;
            stats.Corrections++;
            signals.Corrected.Queue((shown, new FieldSet(type, wrong)));
        }
    }
}
