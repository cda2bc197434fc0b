import type { Notes, Own, Result, Welcome } from "../../protocol/frames.ts";
import type { Material } from "../../voxel/types.ts";
import type { RoomEvent } from "../players/event-log.ts";
import { resultsAfter, type Seat } from "../players/seat.ts";
import type { Handle } from "../world/handle.ts";

/**
 * What a connection has been sent, apart from entities and chunks. Each `take` method gives what is news, or undefined,
 * and counts it as sent.
 */
export class SentState {
  /** The epoch of the last frame, and of the last snapshot. */
  private epoch: number;
  private lastSnapshotEpoch: number;
  /** The last result, durable event and spent press. */
  private result = 0;
  private event = 0;
  private pressed = 0;
  private originMs = 0;
  private avatar: Handle | undefined;
  private materials: readonly Material[] | undefined;
  private exact: Own[1] = [];

  constructor(epoch: number) {
    this.epoch = this.lastSnapshotEpoch = epoch;
  }

  /** For a snapshot, which assumes nothing, so that all that is unacknowledged goes again. */
  static nothing(epoch: number): SentState {
    const sent = new SentState(epoch);
    sent.pressed = -1;
    return sent;
  }

  /** For a connection that was parked, and so had been sent everything. */
  static everything(
    seat: Seat,
    avatar: Handle | undefined,
    materials: readonly Material[],
    parked: { snapshotEpoch: number; exact: Own[1] },
  ): SentState {
    const sent = new SentState(parked.snapshotEpoch);
    sent.result = seat.sequence;
    sent.event = seat.events.last;
    sent.pressed = seat.pressed;
    sent.avatar = avatar;
    sent.materials = materials;
    sent.exact = parked.exact;
    return sent;
  }

  get snapshotEpoch(): number {
    return this.lastSnapshotEpoch;
  }

  /** The avatar's exact numbers. */
  get avatarNumbers(): Own[1] {
    return this.exact;
  }

  knowsAvatar(avatar: Handle): boolean {
    return this.avatar === avatar;
  }

  /** Takes the avatar's exact numbers, and returns whether they differ from the last that were sent. */
  takeAvatarNumbers(exact: Own[1]): boolean {
    const before = this.exact;
    this.exact = exact;
    return exact.some((number, index) => number !== before[index]);
  }

  /** The client may have results that this boot never sent. */
  acknowledgeResults(answered: number): void {
    this.result = Math.max(this.result, answered);
  }

  takeResults(seat: Seat): Result[] | undefined {
    const { result } = this;
    this.result = seat.sequence;
    return result < seat.sequence ? resultsAfter(seat, result) : undefined;
  }

  /** The durable events, and the number of the first. */
  takeEvents({ events }: Seat): { first: number; events: readonly RoomEvent[] } | undefined {
    if (events.last <= this.event) return undefined;
    const news = events.after(this.event);
    this.event = events.last;
    return { first: events.last - news.length + 1, events: news };
  }

  takeNotes(
    seat: Seat,
    avatar: Handle | undefined,
    materials: readonly Material[],
    welcome?: Welcome,
  ): Notes | undefined {
    const { pressed } = seat;
    if (!welcome && this.avatar === avatar && this.pressed === pressed && this.materials === materials)
      return undefined;
    const notes: Notes = welcome ? { welcome } : {};
    if (welcome || this.avatar !== avatar) notes.avatar = avatar ? [avatar.id, avatar.generation] : null;
    if (this.pressed !== pressed) notes.pressed = pressed;
    if (this.materials !== materials) notes.materials = materials;
    this.avatar = avatar;
    this.pressed = pressed;
    this.materials = materials;
    return notes;
  }

  /** A new epoch or origin is sent with the next frame that has other content, so waking costs no traffic (EP5). */
  takeTimeline(epoch: number, originMs: number): Notes | undefined {
    if (this.originMs === originMs && this.epoch === epoch) return undefined;
    const notes: Notes = {};
    if (this.originMs !== originMs) notes.originMs = originMs;
    if (this.epoch !== epoch) notes.carriedFrom = this.lastSnapshotEpoch;
    this.originMs = originMs;
    this.epoch = epoch;
    return notes;
  }
}
