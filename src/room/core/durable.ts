// Durable state other than entities and chunks comes in parts: seats, timers, tasks, the listing and so on. Each part
// owns its state, and the persister knows it only by this interface and a name. A tick's journal entry holds the patch
// of each part that changed, and a boot applies them in order to what the last checkpoint has. That is the part's
// snapshot, which every checkpoint writes again, or for a part that can grow its items, in pages.
//
// To add a kind of durable state:
//
// 1. In one new file, write a class that implements `DurablePart`, or that keeps its state in a `DurableValue` or a
//    `DueQueue`, which do. Each mutator calls `transaction.record(undo)` before it changes anything. That makes the
//    tick durable, and takes the change back if the handler throws. If a game chooses the size of the change, first
//    charge it to `transaction.handler?.budget` and to the `StateBudget`.
// 2. Construct it in host/wiring.ts, and add it to `parts` there. Its name in that list is its key in storage for good.
//
// A room that was stored before the part existed has no patch for it, so the part stays as it was constructed.
// An earlier release would pass over the patch and lose it at its next checkpoint, so a part that holds a game's data
// needs a stored format which that release refuses.
import type { GenericSchema } from "valibot";
import type { Transaction } from "./transaction.ts";

/** A patch is plain data that is built for storage, never a live object, so renaming a property changes no format. */
export interface DurablePart<Patch> {
  /** What a stored patch is checked against before it is applied. */
  readonly shape: GenericSchema<unknown, Patch>;
  /** True while it has changes that did not make their tick durable, and so wait for the next row or for parking. */
  readonly hasUnstoredChanges?: boolean;
  /** What has changed since the last patch that it gave or applied. Undefined if nothing has. */
  takeChanges(): Patch | undefined;
  apply(patch: Patch): void;
  /** Of a small part: the changes from an empty one to this. The next `takeChanges` goes on from here. */
  snapshot?(): Patch | undefined;
  /** Of any other: its state, by the names that it is stored under, in the order in which it is loaded. */
  readonly collections?: Readonly<Record<string, PagedCollection<unknown>>>;
}

/** Items under whole-number keys. A checkpoint rewrites only the pages that have a changed one (ST8). */
export interface PagedCollection<Item> {
  readonly shape: GenericSchema<unknown, Item>;
  keys(): Iterable<number>;
  /** The keys that have been added, changed or removed since the last call, by the patches given or applied. */
  takeUnsavedKeys(): Iterable<number>;
  store(key: number): Item;
  /** At boot, before any patch is applied. The keys come in order. */
  load(items: Iterable<[key: number, item: Item]>): void;
}

/** Empties a set into a list. */
export function drain<T>(set: Set<T>): T[] {
  const items = [...set];
  set.clear();
  return items;
}

/** How one kind of value is stored, and read back. */
export interface StoredForm<Live, Stored> {
  shape: GenericSchema<unknown, Stored>;
  store(live: Live): Stored;
  load(stored: Stored): Live;
}

/** A small immutable value that seldom changes, and is stored whole when it does. */
export class DurableValue<Live, Stored> implements DurablePart<Stored> {
  readonly shape: GenericSchema<unknown, Stored>;
  private current: Live;
  private stored: Live;
  private readonly transaction: Transaction;
  private readonly form: StoredForm<Live, Stored>;

  constructor(transaction: Transaction, form: StoredForm<Live, Stored>, initial: Live) {
    this.transaction = transaction;
    this.form = form;
    this.shape = form.shape;
    this.current = this.stored = initial;
  }

  get value(): Live {
    return this.current;
  }

  set(value: Live): void {
    const before = this.current;
    this.transaction.record(() => {
      this.current = before;
    });
    this.current = value;
  }

  takeChanges(): Stored | undefined {
    return this.current === this.stored ? undefined : this.snapshot();
  }

  snapshot(): Stored {
    this.stored = this.current;
    return this.form.store(this.current);
  }

  apply(patch: Stored): void {
    this.current = this.stored = this.form.load(patch);
  }
}

declare const committed: unique symbol;

/** A tick's changes once they are stored. Only the persister makes one, and all that leaves the room asks for one (ST1). */
export type Committed<Changes> = Changes & { readonly [committed]: true };
