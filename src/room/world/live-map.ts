import { trusted } from "../../base/data.ts";
import { entryBytes, MAP_ENTRY } from "../../base/heap-bytes.ts";
import { WORK } from "../../base/work.ts";
import { lend } from "../../schema/lend.ts";
import { FrozenMap } from "../../schema/maps.ts";
import type { Spec } from "../../schema/spec.ts";
import { checkKey, checkValue, itemPath, sameValue, tooManyKeys } from "../../schema/values.ts";
import type { StateBudget } from "../core/state-budget.ts";
import type { Transaction } from "../core/transaction.ts";
import type { ValueColumn } from "./columns.ts";

/** What a live map needs of its entity. */
interface MapHolder {
  readonly $row: number;
}

/** What a live map needs of its field and its room. */
interface MapField<Holder extends MapHolder = MapHolder> {
  readonly column: ValueColumn;
  readonly spec: Spec & { kind: "map" };
  readonly holdsBytes: boolean;
  readonly transaction: Pick<Transaction, "era" | "handler">;
  readonly state: StateBudget;
  read(holder: Holder): unknown;
  /** Throws for an entity that is gone; and announces a write to one that is not. */
  checkAlive(holder: Holder): void;
  touch(holder: Holder): void;
}

/** The era in which each copy was made. */
const draftEras = new WeakMap<FrozenMap, number>();

/**
 * An entity's own map, as the rules hold it. It keeps no entries: it reads the field, so it follows assignments and
 * rollbacks. A field's values are immutable, so its first write makes a copy. Until anything else can have seen that
 * copy, which is until the transaction's era ends, further writes go straight into it.
 */
export class LiveMap<Holder extends MapHolder> {
  readonly #field: MapField<Holder>;
  readonly #holder: Holder;

  constructor(field: MapField<Holder>, holder: Holder) {
    this.#field = field;
    this.#holder = holder;
    Object.freeze(this);
  }

  get #current(): FrozenMap {
    return trusted(this.#field.read(this.#holder));
  }

  get size(): number {
    return this.#current.size;
  }

  has(key: string): boolean {
    return this.#current.has(key);
  }

  get(key: string): unknown {
    const value = this.#current.get(key);
    return this.#field.holdsBytes ? lend(value) : value;
  }

  set(key: string, given: unknown): this {
    const { column, spec, transaction } = this.#field;
    this.#field.checkAlive(this.#holder);
    const value = this.#check(key, given);
    const current = this.#current;
    const known = current.has(key);
    if (!known && current.size >= spec.max) throw tooManyKeys(column.path, spec.max);
    if (known && sameValue(current.get(key), value)) {
      if (transaction.handler) this.#field.touch(this.#holder);
      return this;
    }
    const draft = this.#edit(entryBytes(key, value) - (known ? entryBytes(key, current.get(key)) : 0));
    Map.prototype.set.call(draft, key, value);
    return this;
  }

  #check(key: string, given: unknown): unknown {
    const { column, spec } = this.#field;
    try {
      return checkValue(spec.of, given, itemPath(column.path, checkKey(key, column.path)));
    } catch (cause) {
      throw column.refusal(cause);
    }
  }

  delete(key: string): boolean {
    this.#field.checkAlive(this.#holder);
    const current = this.#current;
    return current.has(key) && Map.prototype.delete.call(this.#edit(-entryBytes(key, current.get(key))), key);
  }

  clear(): void {
    this.#field.checkAlive(this.#holder);
    for (const key of this.keys()) this.delete(key);
  }

  /** Comes before a write that adds this many bytes. Gives the map to make it to. */
  #edit(bytes: number): FrozenMap {
    const { column, transaction, state } = this.#field;
    const current = this.#current;
    const isDraft = draftEras.get(current) === transaction.era;
    this.#field.touch(this.#holder);
    // The map that the tick began with stays until its end. A later copy outlives only a handler that is inside another.
    const stays = !isDraft && (!column.isUnjournalled(this.#holder.$row) || transaction.handler?.isNested);
    state.grow(bytes, Math.max(0, -bytes) + (stays ? current.size * MAP_ENTRY : 0));
    if (isDraft) return current;
    transaction.handler?.budget.oweWork(current.size * WORK.mapEntry);
    const draft = new FrozenMap(current);
    column.assign(this.#holder.$row, draft);
    draftEras.set(draft, transaction.era);
    return draft;
  }

  /** A key that is deleted meanwhile is passed over. */
  *keys(): Generator<string> {
    for (const key of this.#current.keys()) if (this.has(key)) yield key;
  }

  *values(): Generator<unknown> {
    for (const key of this.keys()) yield this.get(key);
  }

  *entries(): Generator<[string, unknown]> {
    for (const key of this.keys()) yield [key, this.get(key)];
  }

  [Symbol.iterator](): Generator<[string, unknown]> {
    return this.entries();
  }

  forEach(visit: (value: unknown, key: string, map: this) => void, thisArgument?: unknown): void {
    for (const [key, value] of this) visit.call(thisArgument, value, key, this);
  }

  toJSON(): Record<string, unknown> {
    return Object.fromEntries(this);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): Map<string, unknown> {
    return new Map(this);
  }
}

// So that it passes for a `Map`, with `instanceof` and with assertion libraries.
Object.setPrototypeOf(LiveMap.prototype, Map.prototype);
Object.defineProperty(LiveMap.prototype, "constructor", { value: Map });
