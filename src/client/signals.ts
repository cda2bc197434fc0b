import { trusted } from "../base/data.ts";
import { messageOf } from "../base/errors.ts";
import type { Signals } from "./types.ts";

type Handler = (...args: never[]) => void;

/** Handlers by name. One that throws harms neither the others nor the caller (RP9). */
export class Handlers {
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
  readonly handlers = new Handlers((error) => this.report(error));
  /** Whether anyone listens for `change`, since otherwise the names of changed fields need not be gathered. */
  watchesChanges = false;
  private readonly queued: [name: string, args: unknown[]][] = [];
  private flushed = 0;
  private reporting = false;

  queue<K extends keyof Signals<E>>(name: K, ...args: Signals<E>[K]): void {
    if (this.handlers.has(name)) this.queued.push([name, args]);
  }

  /** Whether an entity's spawn is still to be announced. */
  willSpawn(entity: E): boolean {
    return this.queued.some(([name, args], place) => place >= this.flushed && name === "spawn" && args[0] === entity);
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
