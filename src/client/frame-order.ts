import type { Frame } from "../protocol/frames.ts";

/** Whether a frame applies now or has to wait, or else the name of the counter for why it is dropped. */
export type Verdict = "apply" | "wait" | "old_epoch" | "stale_snapshot" | "duplicate";

/** Puts one socket's frames in order by their epochs and numbers, and holds back those that are early (RP5). */
export class FrameOrder {
  /** Of the last frame applied. The epoch outlasts the socket. */
  epoch = 0;
  number = 0;
  /** Whether a snapshot has been asked for, so that nothing else can apply. */
  resyncing = false;
  /** Oldest first. */
  held: { frame: Frame; atMs: number }[] = [];
  /** The epoch of this socket's snapshot, or 0 before it has come. */
  private snapshotEpoch = 0;

  /** Starts on a new socket, whose frames are numbered afresh. */
  restart(): void {
    this.snapshotEpoch = this.number = 0;
    this.resyncing = false;
    this.held = [];
  }

  judge(frame: Frame): Verdict {
    const { kind, epoch, number, notes } = frame;
    if (epoch < this.epoch) return "old_epoch";
    if (kind === "snapshot") return epoch === this.epoch && number <= this.number ? "stale_snapshot" : "apply";
    if (this.snapshotEpoch === 0) return "wait";
    const next = number === this.number + 1;
    // A new epoch with no snapshot has to say that it builds on the one that is installed (EP5).
    if (epoch > this.epoch && !(next && notes?.carriedFrom === this.snapshotEpoch)) return "wait";
    if (number <= this.number) return "duplicate";
    return next && !this.resyncing ? "apply" : "wait";
  }

  /** Moves past a frame that is being applied. */
  pass({ kind, epoch, number }: Frame): void {
    this.epoch = epoch;
    this.number = number;
    if (kind !== "snapshot") return;
    this.snapshotEpoch = epoch;
    this.resyncing = false;
  }

  /** Takes out a held frame that need wait no longer. */
  takeDue(): Frame | undefined {
    if (this.held.length === 0) return undefined;
    const place = this.held.findIndex(({ frame }) => this.judge(frame) !== "wait");
    return place < 0 ? undefined : this.held.splice(place, 1)[0].frame;
  }
}
