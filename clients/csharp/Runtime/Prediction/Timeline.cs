#nullable enable
using System;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// One avatar's run into the future: <c>move</c> on a draft of it, with its numbers kept after each step.
    /// </summary>
    internal sealed class Timeline
    {
        // More than the horizon at any tick rate that a room can be given.
        private const int KeptSteps = 256;

        private readonly (long Step, double[]? Numbers)[] states = new (long, double[]?)[KeptSteps];
        private readonly EntityState draft;
        private readonly Entity draftEntity;
        private readonly Action<Entity, long> runStep;
        private long firstStep;
        private int horizon;

        // How many more steps may change anything. When a link stalls, this stops the avatar.
        private int stepsLeft;

        public Timeline(EntityState avatar, GameDefinition game, Action<Entity, long> runStep)
        {
            (Avatar, this.runStep) = (avatar, runStep);
            draft = new EntityState(avatar.Type, avatar.Id, avatar.Generation, avatar.Visit);
            draftEntity = game.CreateEntity(draft, null);
            Start = new double[draft.Numbers.Length];
        }

        public EntityState Avatar { get; }

        /// <summary>The last step that has been run.</summary>
        public long Step { get; private set; }

        /// <summary>The avatar's numbers as this run began.</summary>
        public double[] Start { get; }

        /// <summary>The numbers after the last step, and before it.</summary>
        public double[] Latest => draft.Numbers;
        public double[] Previous => Kept(Step - 1) ?? Latest;

        public bool Suits(EntityState avatar) => avatar == Avatar && avatar.Type == draft.Type;

        /// <summary>Null for a step that has not been run.</summary>
        public double[]? After(long step) => step <= firstStep ? Start : step <= Step ? Kept(step) : null;

        /// <summary>Takes the avatar as the room has it after <paramref name="step"/>.</summary>
        public void Restart(long step, int mostSteps)
        {
            for (var place = 0; place < Start.Length; place++)
            {
                draft.SetNumber(place, Start[place] = Avatar.Numbers[place]);
                draft.SetValue(place, Avatar.Values[place]);
            }
            draft.Tags = Avatar.Tags;
            Step = firstStep = step;
            stepsLeft = horizon = mostSteps;
            Keep();
        }

        public void Advance(long last)
        {
            if (last - Step > horizon)
            {
                Step = last - horizon;
                Keep();
            }
            while (Step < last)
            {
                Step++;
                if (stepsLeft > 0) runStep(draftEntity, Step);
                if (!Latest.AsSpan().SequenceEqual(Previous)) stepsLeft--;
                Keep();
            }
        }

        private double[]? Kept(long step) =>
            states[step & (KeptSteps - 1)] is var state && state.Step == step ? state.Numbers : null;

        private void Keep()
        {
            ref var state = ref states[Step & (KeptSteps - 1)];
            state = (Step, state.Numbers ?? new double[Start.Length]);
            Latest.CopyTo(state.Numbers, 0);
        }
    }
}
