import FlatQueue from "flatqueue";
import * as v from "valibot";
import { trusted } from "../../base/data.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import { packBriefly } from "../../base/msgpack.ts";
import { countShape } from "../../storage/shapes.ts";
import { type DurablePart, drain, type PagedCollection, type StoredForm } from "../core/durable.ts";
import { awaitedBy, INDEX_WAIT_MS } from "../core/misfits.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";

/** The memory of an item and its places here, without its arguments. */
const ITEM_BYTES = 200;

/** Each id with its item, or with nothing when that was removed. */
type Patch<Stored> = [id: number, item: Stored | null][];

interface Due {
  readonly dueAtMs: number;
  readonly args: unknown;
}

interface Needs {
  transaction: Transaction;
  state: StateBudget;
}

/** Immutable items, by id, that each fall due at some time. Those that are not due cost a tick nothing. */
export class DueQueue<Item extends Due, Stored> implements DurablePart<Patch<Stored>> {
  readonly shape: v.GenericSchema<unknown, Patch<Stored>>;
  readonly collections: Record<string, PagedCollection<Stored>>;
  private readonly byId = new Map<number, Item>();
  /** Ids by time. One whose item has since changed or gone is passed over when it comes up. */
  private readonly upcoming = new FlatQueue<number>();
  /** The ids that have been found due, soonest first. */
  private readonly overdue = new Set<number>();
  private readonly setAsideIds = new Set<number>();
  private readonly unjournalled = new Set<number>();
  private readonly unsaved = new Set<number>();
  private readonly form: StoredForm<Item, Stored>;
  private readonly needs: Needs;

  /** `name` is what its pages are stored under. */
  constructor(name: string, form: StoredForm<Item, Stored>, needs: Needs) {
    this.form = form;
    this.needs = needs;
    this.shape = v.array(v.strictTuple([countShape, v.nullable(form.shape)]));
    this.collections = {
      [name]: {
        shape: form.shape,
        keys: () => this.byId.keys(),
        takeUnsavedKeys: () => drain(this.unsaved),
        store: (id) => form.store(trusted(this.byId.get(id))),
        load: (items) => {
          for (const [id, stored] of items) this.put(id, form.load(stored));
        },
      },
    };
  }

  get items(): ReadonlyMap<number, Item> {
    return this.byId;
  }

  /** Infinity when there is nothing. */
  get nextDueMs(): number {
    const [first] = this.overdue;
    return Math.min(this.byId.get(first)?.dueAtMs ?? Infinity, this.nextUpcomingMs());
  }

  private nextUpcomingMs(): number {
    const { upcoming, byId } = this;
    for (let id = upcoming.peek(); id !== undefined; id = upcoming.peek()) {
      const dueAtMs = byId.get(id)?.dueAtMs;
      if (dueAtMs !== undefined && dueAtMs === upcoming.peekValue()) return dueAtMs;
      upcoming.pop();
    }
    return Infinity;
  }

  /** The first `most` ids that are due, soonest first, but for those that the caller has in hand. */
  due(nowMs: number, inHand: ReadonlySet<number>, most = Infinity): number[] {
    const found: [id: number, dueAtMs: number][] = [];
    for (let atMs = this.nextUpcomingMs(); atMs <= nowMs; atMs = this.nextUpcomingMs()) {
      found.push([this.upcoming.pop() ?? 0, atMs]);
    }
    for (const [id] of found.sort((a, b) => a[1] - b[1] || a[0] - b[0])) this.overdue.add(id);
    if (this.overdue.size === 0) return [];
    const waiting = this.overdue.values().filter((id) => !inHand.has(id));
    return waiting.take(most).toArray();
  }

  /** An item that was found due stays stored, and does not fall due again in this boot. */
  setAside(id: number): void {
    this.overdue.delete(id);
    this.setAsideIds.add(id);
  }

  /** Brings back an item whose handler has failed, if all that it lacked is a deploy or a table's index (DP3). */
  keepIfWaiting(id: number, item: Item, error: unknown, nowMs: number): void {
    const awaited = awaitedBy(error);
    if (awaited === "index") this.set(id, { ...item, dueAtMs: nowMs + INDEX_WAIT_MS });
    if (awaited !== "deploy") return;
    // It keeps its time, and with that its place among the others that wait.
    this.setAside(id);
    this.set(id, item);
  }

  /** Comes before an item with these arguments is added. Throws if the room has no memory for it. */
  charge(args: unknown): void {
    const { transaction, state } = this.needs;
    state.checkReserve(ITEM_BYTES + heapBytes(args));
    transaction.handler?.budget.oweBytes(packBriefly(args).length);
  }

  /** Adds or replaces an item, or with undefined removes it. */
  set(id: number, item: Item | undefined): void {
    const before = this.byId.get(id);
    this.needs.transaction.record(() => this.put(id, before));
    this.unjournalled.add(id);
    this.put(id, item);
  }

  private put(id: number, item: Item | undefined): void {
    const { byId, upcoming } = this;
    const bytesOf = (counted: Item | undefined) => (counted ? ITEM_BYTES + heapBytes(counted.args) : 0);
    this.needs.state.count(bytesOf(item) - bytesOf(byId.get(id)));
    this.overdue.delete(id);
    if (item) byId.set(id, item);
    else byId.delete(id);
    if (item && !this.setAsideIds.has(id)) upcoming.push(id, item.dueAtMs);
    if (upcoming.length > 2 * byId.size + 64) this.dropPassedOver();
  }

  private dropPassedOver(): void {
    this.upcoming.clear();
    for (const [id, { dueAtMs }] of this.byId) {
      if (!this.overdue.has(id) && !this.setAsideIds.has(id)) this.upcoming.push(id, dueAtMs);
    }
  }

  takeChanges(): Patch<Stored> | undefined {
    if (this.unjournalled.size === 0) return undefined;
    return drain(this.unjournalled).map((id) => {
      const item = this.byId.get(id);
      this.unsaved.add(id);
      return [id, item ? this.form.store(item) : null];
    });
  }

  apply(patch: Patch<Stored>): void {
    for (const [id, stored] of patch) {
      this.put(id, stored === null ? undefined : this.form.load(stored));
      this.unsaved.add(id);
    }
  }
}
