#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// The player's input over the client's own steps: what to send, and what each step is to be predicted with.
    /// </summary>
    internal sealed class InputHistory
    {
        private const int KeptSteps = 256;

        // Of a backlog of values, only the latest few matter.
        private const int ChangesPerMessage = 4;

        // Each change and the step from which it holds, oldest first. There is always one, and its triggers are false.
        private readonly List<(long Step, Dictionary<string, object?> Values)> changes = new();
        private readonly List<Press> presses = new();
        private readonly Spec[] fields;
        private readonly string[] triggers;
        private readonly Dictionary<string, object?> defaults;
        private int sentChanges = 1;

        // The last press that was made, that was sent, and that is known to have taken effect.
        private long made, sent, spent;

        public InputHistory(Spec[] fields, Dictionary<string, object?> defaults)
        {
            (this.fields, this.defaults) = (fields, defaults);
            triggers = fields.Where(field => field.Kind == Kind.Trigger).Select(field => field.Name).ToArray();
            changes.Add((0, defaults));
        }

        public bool HasUnsent => sentChanges < changes.Count || sent < made;

        /// <summary>It keeps <paramref name="values"/>. If it throws, nothing has changed.</summary>
        public void Set(Dictionary<string, object?> values, long step, double viewTick, RoomLimits limits)
        {
            ValueCheck.Fields(fields, values, "input");
            var pressed = Array.FindAll(triggers, name => values.At(name) is true);
            if (made - spent + pressed.Length > Limits.WaitingPresses)
            {
                throw new RoomException(
                    "too_many_presses",
                    $"{Limits.WaitingPresses} presses are waiting for the room. Set a trigger once for each press.");
            }
            foreach (var name in pressed) values[name] = false;
            if (!Plain.Same(values, changes[^1].Values)) Change(values, step, limits);
            foreach (var name in pressed) AddPress(name, step, viewTick);
            for (; changes.Count > 1 && changes[1].Step <= step - KeptSteps; sentChanges = Math.Max(0, sentChanges - 1))
            {
                changes.RemoveAt(0);
            }
        }

        public Dictionary<string, object?> At(long step)
        {
            var place = changes.Count - 1;
            while (place > 0 && changes[place].Step > step) place--;
            var values = changes[place].Values;
            foreach (var press in presses)
            {
                if (press.Step == step) values = new Dictionary<string, object?>(values) { [press.Trigger] = true };
            }
            return values;
        }

        public void Confirm(long pressed)
        {
            spent = Math.Max(spent, Math.Min(pressed, made));
            presses.RemoveAll(press => press.Sequence <= spent);
        }

        /// <summary>What is held goes on in the next room. Presses do not, and are numbered afresh.</summary>
        public void LeaveRoom()
        {
            presses.Clear();
            made = sent = spent = 0;
        }

        /// <summary>In the next room their keys would mean other entities (XR3).</summary>
        public void DropReferences()
        {
            for (var i = 0; i < changes.Count; i++)
            {
                var values = WithoutReferences(fields, changes[i].Values);
                if (!Plain.Same(values, changes[i].Values)) changes[i] = (changes[i].Step, values);
            }
        }

        /// <summary>
        /// A step lasts a tick, so at another tick rate the same moment has <paramref name="ratio"/> times the number.
        /// </summary>
        public void Renumber(double ratio)
        {
            for (var i = 0; i < changes.Count; i++)
            {
                changes[i] = ((long)Math.Ceiling(changes[i].Step * ratio), changes[i].Values);
            }
            foreach (var press in presses) press.Step = (long)Math.Ceiling(press.Step * ratio);
        }

        /// <summary>
        /// After a snapshot the room may have nothing: the input goes again, with the presses that have not taken
        /// effect.
        /// </summary>
        public void SendAgain()
        {
            sentChanges = changes.Count == 1 && changes[0].Values == defaults ? 1 : changes.Count - 1;
            sent = spent;
        }

        /// <summary>Packs as much as fits in one message, and always something.</summary>
        public void TakeUnsent(RoomLimits limits, List<byte[]> packedChanges, List<byte[]> packedPresses)
        {
            var bytes = 0;
            bool Fits(byte[] item) => (bytes += item.Length) == item.Length || limits.Fits(bytes);
            for (var i = changes.Count - 1; i >= Math.Max(sentChanges, changes.Count - ChangesPerMessage); i--)
            {
                var change = PackWriter.Pack(new object?[] { changes[i].Step, changes[i].Values });
                if (Fits(change)) packedChanges.Insert(0, change);
            }
            sentChanges = changes.Count;
            sent = Math.Max(sent, spent);
            foreach (var press in presses)
            {
                if (press.Sequence <= sent) continue;
                var packed =
                    PackWriter.Pack(new object?[] { press.Sequence, press.Trigger, press.Step, press.ViewTick });
                if (!Fits(packed)) break;
                packedPresses.Add(packed);
                sent = press.Sequence;
            }
        }

        private static Dictionary<string, object?> WithoutReferences(
            Spec[] specs,
            Dictionary<string, object?> values) =>
            specs.ToDictionary(spec => spec.Name, spec => WithoutReferences(spec, values.At(spec.Name)));

        private static object? WithoutReferences(Spec spec, object? value) => spec.Kind switch
        {
            _ when value is null => null,
            Kind.Ref => null,
            Kind.Optional => WithoutReferences(spec.Of, value),
            Kind.Struct => WithoutReferences(spec.Fields, Plain.Object(value)),
            Kind.List => Array.ConvertAll(Plain.List(value), item => WithoutReferences(spec.Of, item)),
            Kind.Map => Array.ConvertAll<object?, object?>(
                Plain.List(value),
                entry => new[] { Plain.List(entry)[0], WithoutReferences(spec.Of, Plain.List(entry)[1]) }),
            _ => value,
        };

        private void Change(Dictionary<string, object?> values, long step, RoomLimits limits)
        {
            if (!limits.Fits(PackWriter.Pack(values).Length)) throw limits.TooLarge();
            if (changes.Count > 1 && changes[^1].Step >= step) changes.RemoveAt(changes.Count - 1);
            sentChanges = Math.Min(sentChanges, changes.Count);
            changes.Add((step, values));
        }

        // Presses take effect in order, and two of one trigger in two steps.
        private void AddPress(string trigger, long earliest, double viewTick)
        {
            var step = presses.Count > 0 ? Math.Max(earliest, presses[^1].Step) : earliest;
            if (presses.Exists(press => press.Trigger == trigger && press.Step == step)) step++;
            presses.Add(new Press { Sequence = ++made, Trigger = trigger, Step = step, ViewTick = viewTick });
        }

        private sealed class Press
        {
            public long Sequence, Step;
            public string Trigger = "";
            public double ViewTick;
        }
    }
}
