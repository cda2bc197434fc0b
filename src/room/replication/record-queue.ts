import { type EntityView, OWED_SINCE } from "./view.ts";

/** Records of one priority, the longest owed first. */
export class RecordLine {
  readonly priority: number;
  /** Pairs of an id and the tick since which it has been owed. One whose entry says otherwise was sent or has left. */
  private pairs: number[] = [];
  private head = 0;
  private readonly view: EntityView;

  constructor(view: EntityView, priority: number) {
    this.view = view;
    this.priority = priority;
  }

  push(place: number): void {
    const { entries, size } = this.view;
    // Pairs that no longer count are dropped only at the head, which a spent budget can keep still for any time.
    if (this.pairs.length > 4 * size + 64) this.compact();
    this.pairs.push(entries[place], entries[place + OWED_SINCE]);
  }

  /** The place in the view of the first record that is still owed. */
  peek(): number | undefined {
    for (; this.head < this.pairs.length; this.head += 2) {
      const place = this.placeAt(this.head);
      if (place !== undefined) return place;
    }
    return undefined;
  }

  /** Drops the record that `peek` gave. */
  shift(): void {
    this.head += 2;
  }

  private placeAt(index: number): number | undefined {
    const { view, pairs } = this;
    const place = view.placeOf(pairs[index]);
    return place !== undefined && view.entries[place + OWED_SINCE] === pairs[index + 1] ? place : undefined;
  }

  private compact(): void {
    const kept: number[] = [];
    for (let index = this.head; index < this.pairs.length; index += 2) {
      if (this.placeAt(index) !== undefined) kept.push(this.pairs[index], this.pairs[index + 1]);
    }
    this.pairs = kept;
    this.head = 0;
  }
}

/**
 * The records that a connection is owed and its budget has not reached. Within one priority their order never changes,
 * so each is lined up once, and a tick looks only at the heads of the lines: a backlog costs what it holds (FL9).
 */
export class RecordQueue {
  /** Every record that has been owed since this tick or an earlier one is in a line. */
  private linedUpTo = 0;
  private readonly small = new Map<number, RecordLine>();
  private readonly large = new Map<number, RecordLine>();
  private readonly view: EntityView;

  constructor(view: EntityView) {
    this.view = view;
  }

  get isEmpty(): boolean {
    return this.small.size + this.large.size === 0;
  }

  /** A record's size is not known until its turn, so it starts among the small ones. */
  get smallLines(): Iterable<RecordLine> {
    return this.small.values();
  }

  get largeLines(): Iterable<RecordLine> {
    return this.large.values();
  }

  /** Whether an entry that is owed a record is in a line. */
  has(place: number): boolean {
    return this.view.entries[place + OWED_SINCE] <= this.linedUpTo;
  }

  /** Lines up all the owed entries that are not in a line yet. */
  add(places: readonly number[], tick: number, priorityOf: (id: number) => number): void {
    const { entries } = this.view;
    const added = places.toSorted((a, b) => entries[a + OWED_SINCE] - entries[b + OWED_SINCE]);
    for (const place of added) this.lineIn(this.small, priorityOf(entries[place])).push(place);
    this.linedUpTo = tick;
  }

  addLarge(place: number, priority: number): void {
    this.lineIn(this.large, priority).push(place);
  }

  /** Called once a frame's records count as sent. */
  dropEmptyLines(): void {
    for (const lines of [this.small, this.large]) {
      for (const [priority, line] of lines) if (line.peek() === undefined) lines.delete(priority);
    }
  }

  clear(): void {
    this.small.clear();
    this.large.clear();
  }

  private lineIn(lines: Map<number, RecordLine>, priority: number): RecordLine {
    const line = lines.get(priority) ?? new RecordLine(this.view, priority);
    lines.set(priority, line);
    return line;
  }
}
