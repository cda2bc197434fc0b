import type { Frame } from "../../protocol/frames.ts";

/** Whether a frame applies now or has to wait, or else the name of the counter for why it is dropped. */
type FrameVerdict = "apply" | "wait" | "old_epoch" | "stale_snapshot" | "duplicate";

/** Puts one socket's frames in order by their epochs and numbers, and holds back those that are early (RP5). */
export class FrameOrder {
  /** Of the last frame applied. The epoch outlasts the socket. */
  epoch = 0;
  number = 0;
  /** Whether a snapshot has been asked for, so that nothing else can apply. */
  private resyncing = false;
  /** Oldest first. */
  private early: { frame: Frame; atMs: number }[] = [];
  /** The epoch of this socket's snapshot, or 0 before it has come. */
  private snapshotEpoch = 0;

  get earlyCount(): number {
    return this.early.length;
  }

  get earlySinceMs(): number {
    return this.early[0]?.atMs ?? Infinity;
  }

  /** Starts on a new socket, whose frames are numbered afresh. */
  restart(): void {
    this.snapshotEpoch = this.number = 0;
    this.resyncing = false;
    this.early = [];
  }

  judge(frame: Frame): FrameVerdict {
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

  postpone(frame: Frame, atMs: number): void {
    this.early.push({ frame, atMs });
  }

  /** Drops the early frames, and lets only a snapshot apply. Returns whether one has yet to be asked for. */
  awaitSnapshot(): boolean {
    const asked = this.resyncing;
    this.early = [];
    this.resyncing = true;
    return !asked;
  }

  /** The snapshot that was asked for has come and cannot be applied, so another has to be asked for. */
  spoilSnapshot(): void {
    this.resyncing = false;
  }

  /** Takes out an early frame that need wait no longer. */
  takeDue(): Frame | undefined {
    if (this.early.length === 0) return undefined;
    const place = this.early.findIndex(({ frame }) => this.judge(frame) !== "wait");
    return place < 0 ? undefined : this.early.splice(place, 1)[0].frame;
  }
}
