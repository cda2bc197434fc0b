#nullable enable

namespace Edgeroom
{
    /// <summary>
    /// Decides by epoch and number which of a socket's frames apply. A WebSocket keeps order, so none is held back
    /// (RP5).
    /// </summary>
    internal sealed class FrameOrder
    {
        /// <summary>The verdict on a frame that builds on one which has not been applied.</summary>
        public const string Gap = "gap";

        // The epoch of this socket's snapshot, or 0 before it has come.
        private long snapshotEpoch;
        private bool awaitsSnapshot;

        /// <summary>Of the last frame applied. The epoch outlasts the socket.</summary>
        public long Epoch { get; private set; }
        public long Number { get; private set; }

        /// <summary>Starts on a new socket, whose frames are numbered afresh.</summary>
        public void Restart() => (snapshotEpoch, Number, awaitsSnapshot) = (0, 0, false);

        /// <summary>Null if the frame applies, and otherwise the name of the counter for why not.</summary>
        public string? WhyNot(Frame frame)
        {
            if (frame.Epoch < Epoch) return "old_epoch";
            if (frame.IsSnapshot) return frame.Epoch == Epoch && frame.Number <= Number ? "stale_snapshot" : null;
            var isNext = frame.Number == Number + 1;
            // A new epoch with no snapshot has to say that it builds on the one that is installed (EP5).
            if (snapshotEpoch == 0 || (frame.Epoch > Epoch && !(isNext && frame.Notes.CarriedFrom == snapshotEpoch)))
            {
                return Gap;
            }
            if (frame.Number <= Number) return "duplicate";
            return isNext && !awaitsSnapshot ? null : Gap;
        }

        public void Pass(Frame frame)
        {
            (Epoch, Number) = (frame.Epoch, frame.Number);
            if (frame.IsSnapshot) (snapshotEpoch, awaitsSnapshot) = (Epoch, false);
        }

        /// <summary>Lets only a snapshot apply. Returns whether one has yet to be asked for.</summary>
        public bool AwaitSnapshot()
        {
            var isAsked = awaitsSnapshot;
            awaitsSnapshot = true;
            return !isAsked;
        }

        /// <summary>A snapshot has come and cannot be applied, so another has to be asked for.</summary>
        public void SpoilSnapshot() => awaitsSnapshot = false;
    }
}
