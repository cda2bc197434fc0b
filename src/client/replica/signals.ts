import { trusted } from "../../base/data.ts";
import { messageOf, type RoomError } from "../../base/errors.ts";
import { invalidValue } from "../../schema/values.ts";
import type { Point } from "../../voxel/types.ts";

export type Status = "connected" | "reconnecting" | "closed";
export type DespawnReason =
  "destroyed" | "out_of_range" | "hidden" | "room_closed" | "resync" | "travelled" | "mispredicted";

/** How the room has disagreed with a prediction, in the tick where it did. */
export interface Correction<E> {
  tick: number;
  entity: E;
  fields: Record<string, { predicted: unknown; actual: unknown }>;
}

export interface Signals<E> {
  spawn: [entity: E];
  change: [entity: E, fieldNames: string[]];
  despawn: [entity: E, reason: DespawnReason];
  /** A chunk has been loaded, edited or unloaded. */
  chunk: [coordinates: Point];
  /** A frame has been applied, and its other callbacks and its events have been given. */
  frame: [];
  /** The player has been transferred, and the new room's view is whole. */
  travel: [roomName: string];
  correction: [correction: Correction<E>];
  status: [status: Status, error?: RoomError];
  /** One of the game's callbacks has thrown. */
  error: [error: Error];
}

const SIGNAL_NAMES = ["spawn", "change", "despawn", "chunk", "frame", "travel", "correction", "status", "error"];

export function checkSignalName(name: string): void {
  if (!SIGNAL_NAMES.includes(name))
    throw invalidValue("The name given to on", `one of ${SIGNAL_NAMES.join(", ")}`, name);
}

type Announcement = [name: string, args: unknown[]];
type Handler = (...args: never[]) => void;

/** Handlers by name. One that throws harms neither the others nor the caller (RP9). */
export class Listeners {
  private readonly byName = new Map<string, Set<{ handler: Handler }>>();
  private readonly onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.onError = onError;
  }

  has(name: string): boolean {
    return (this.byName.get(name)?.size ?? 0) > 0;
  }

  add(name: string, handler: Handler): () => void {
    const subscription = { handler };
    const subscriptions = (this.byName.get(name) ?? new Set()).add(subscription);
    this.byName.set(name, subscriptions);
    return () => void subscriptions.delete(subscription);
  }

  call(name: string, args: unknown[]): void {
    const subscriptions = this.byName.get(name);
    // One that is added meanwhile is not called, and neither is one that is removed.
    for (const each of [...(subscriptions ?? [])]) if (subscriptions?.has(each)) this.callOne(each.handler, args);
  }

  callOne(handler: Handler, args: unknown[]): void {
    try {
      handler(...trusted<never[]>(args));
    } catch (error) {
      this.onError(error);
    }
  }
}

/** Holds a frame's callbacks back until the whole of it has been applied. */
export class Announcer<E> {
  private readonly handlers = new Listeners((error) => this.report(error));
  private hasChangeHandler = false;
  private readonly queued: Announcement[] = [];
  private flushed = 0;
  private reporting = false;

  /** Whether anyone listens for `change`, since otherwise the names of changed fields need not be gathered. */
  get watchesChanges(): boolean {
    return this.hasChangeHandler;
  }

  /** Adds a handler, and calls it at once with each of `present`, unless that is still to be announced. */
  on(name: string, handler: Handler, present: readonly unknown[] = []): () => void {
    const unsubscribe = this.handlers.add(name, handler);
    this.hasChangeHandler ||= name === "change";
    for (const subject of present) {
      const queued = this.queued.some(
        (each, place) => place >= this.flushed && each[0] === name && each[1][0] === subject,
      );
      if (!queued) this.handlers.callOne(handler, [subject]);
    }
    return unsubscribe;
  }

  queue<K extends keyof Signals<E>>(name: K, ...args: Signals<E>[K]): void {
    if (this.handlers.has(name)) this.queued.push([name, args]);
  }

  /** Where the next announcement goes in the queue. */
  get end(): number {
    return this.queued.length;
  }

  /** Takes some of the announcements from a place on out of the queue, and gives them. */
  withdraw(start: number, matches: (announcement: Announcement) => boolean): Announcement[] {
    const withdrawn: Announcement[] = [];
    for (const each of this.queued.splice(start)) (matches(each) ? withdrawn : this.queued).push(each);
    return withdrawn;
  }

  /** Inside a callback, what is queued waits for the callbacks before it. */
  flushUnlessBusy(): void {
    if (this.flushed === 0) this.flush();
  }

  flush(): void {
    while (this.flushed < this.queued.length) this.handlers.call(...this.queued[this.flushed++]);
    this.queued.length = this.flushed = 0;
  }

  report(cause: unknown): void {
    if (this.reporting || !this.handlers.has("error")) {
      console.error(cause);
      return;
    }
    this.reporting = true;
    this.handlers.call("error", [cause instanceof Error ? cause : new Error(messageOf(cause))]);
    this.reporting = false;
  }
}
