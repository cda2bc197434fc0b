import * as v from "valibot";
import { trusted, type Values } from "../../base/data.ts";
import { heapBytes } from "../../base/heap-bytes.ts";
import { packBriefly } from "../../base/msgpack.ts";
import { StorageDamage } from "../../storage/blobs.ts";
import { countShape, valuesShape } from "../../storage/shapes.ts";
import { drain, type PagedCollection } from "../core/durable.ts";
import type { StateBudget } from "../core/state-budget.ts";

/** One object serves all of an event's recipients. */
export interface RoomEvent {
  readonly name: string;
  readonly payload: Values;
  /** The size of the packed payload. */
  readonly bytes: number;
  /** The ids of the entities that it names, which have to be sent before it (CM5). */
  readonly names: number[];
}

export const eventShape = v.strictTuple([/* name */ v.string(), /* payload */ valuesShape, v.array(countShape)]);
type StoredEvent = v.InferOutput<typeof eventShape>;

export function storeEvent({ name, payload, names }: RoomEvent): StoredEvent {
  return [name, payload, names];
}

export function loadEvent([name, payload, names]: StoredEvent): RoomEvent {
  return { name, payload, bytes: packBriefly(payload).length, names };
}

/** The memory of an event and its entry here, without its payload. */
const EVENT_BYTES = 256;

export function eventHeapBytes({ payload }: RoomEvent): number {
  return EVENT_BYTES + heapBytes(payload);
}

/** The durable events that some seat has yet to acknowledge. Each is counted and paged once, however many wait for it. */
export class EventLog implements PagedCollection<StoredEvent> {
  readonly shape = eventShape;
  private lastKey = 0;
  private readonly byKey = new Map<number, RoomEvent>();
  private readonly entries = new Map<RoomEvent, { key: number; waiting: number }>();
  /** Most events are acknowledged before a checkpoint, and then cost it nothing. */
  private readonly unsaved = new Set<number>();
  private readonly state: StateBudget;

  constructor(state: StateBudget) {
    this.state = state;
  }

  /** One more seat waits for an event. */
  retain(event: RoomEvent): void {
    if (!this.entries.has(event)) this.unsaved.add(this.add(this.lastKey + 1, event));
    this.entryOf(event).waiting++;
  }

  release(event: RoomEvent): void {
    const entry = this.entryOf(event);
    if (--entry.waiting > 0) return;
    this.entries.delete(event);
    this.byKey.delete(entry.key);
    this.state.count(-eventHeapBytes(event));
    if (!this.unsaved.delete(entry.key)) this.unsaved.add(entry.key);
  }

  keyOf(event: RoomEvent): number {
    return this.entryOf(event).key;
  }

  at(key: number): RoomEvent {
    const event = this.byKey.get(key);
    if (!event) throw new StorageDamage("A stored seat waits for an event that is missing.");
    return event;
  }

  keys(): Iterable<number> {
    return this.byKey.keys();
  }

  takeUnsavedKeys(): number[] {
    return drain(this.unsaved);
  }

  store(key: number): StoredEvent {
    return storeEvent(this.at(key));
  }

  load(items: Iterable<[number, StoredEvent]>): void {
    for (const [key, stored] of items) this.add(key, loadEvent(stored));
  }

  private add(key: number, event: RoomEvent): number {
    this.byKey.set(key, event);
    this.entries.set(event, { key, waiting: 0 });
    this.state.count(eventHeapBytes(event));
    this.lastKey = key;
    return key;
  }

  private entryOf(event: RoomEvent): { key: number; waiting: number } {
    return trusted(this.entries.get(event));
  }
}
