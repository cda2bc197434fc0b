import * as v from "valibot";
import { countShape } from "../../storage/shapes.ts";
import type { DurablePart, StoredForm } from "../core/durable.ts";
import type { Transaction } from "../core/transaction.ts";

/** Each id with its item, or with nothing when that was removed. */
type Patch<Stored> = [id: number, item: Stored | null][];

/** Small immutable items, by id, that each fall due at some time. */
export class DueQueue<Item extends { dueAtMs: number }, Stored> implements DurablePart<Patch<Stored>> {
  readonly shape: v.GenericSchema<unknown, Patch<Stored>>;
  private readonly byId = new Map<number, Item>();
  private readonly changed = new Set<number>();
  private earliestMs: number | undefined;
  private readonly transaction: Transaction;
  private readonly form: StoredForm<Item, Stored>;

  constructor(transaction: Transaction, form: StoredForm<Item, Stored>) {
    this.transaction = transaction;
    this.form = form;
    this.shape = v.array(v.strictTuple([countShape, v.nullable(form.shape)]));
  }

  get items(): ReadonlyMap<number, Item> {
    return this.byId;
  }

  /** Infinity when there is nothing. */
  get nextDueMs(): number {
    this.earliestMs ??= this.byId.values().reduce((soonest, item) => Math.min(soonest, item.dueAtMs), Infinity);
    return this.earliestMs;
  }

  /** The ids that are due, soonest first, but for those that the caller has in hand. */
  due(nowMs: number, inHand: ReadonlySet<number>): number[] {
    if (nowMs < this.nextDueMs) return [];
    const due = [...this.byId].filter(([id, item]) => item.dueAtMs <= nowMs && !inHand.has(id));
    return due.sort((a, b) => a[1].dueAtMs - b[1].dueAtMs || a[0] - b[0]).map(([id]) => id);
  }

  /** Adds or replaces an item, or with undefined removes it. */
  set(id: number, item: Item | undefined): void {
    const before = this.byId.get(id);
    this.transaction.record(() => this.put(id, before));
    this.changed.add(id);
    this.put(id, item);
  }

  private put(id: number, item: Item | undefined): void {
    if (item) this.byId.set(id, item);
    else this.byId.delete(id);
    this.earliestMs = undefined;
  }

  takeChanges(): Patch<Stored> | undefined {
    return this.changed.size > 0 ? this.takePatch(this.changed) : undefined;
  }

  snapshot(): Patch<Stored> {
    return this.takePatch(this.byId.keys());
  }

  private takePatch(ids: Iterable<number>): Patch<Stored> {
    const patch: Patch<Stored> = Array.from(ids, (id) => {
      const item = this.byId.get(id);
      return [id, item ? this.form.store(item) : null];
    });
    this.changed.clear();
    return patch;
  }

  apply(patch: Patch<Stored>): void {
    for (const [id, stored] of patch) this.put(id, stored === null ? undefined : this.form.load(stored));
  }
}
