import { grown, padTo } from "../../base/arrays.ts";
import type { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { Fault } from "../../base/errors.ts";
import { readNumber, readValue, writeNumber, writeValue } from "../../schema/codec.ts";
import { isEditable } from "../../schema/edits.ts";
import { type Scale, scaleOf } from "../../schema/scale.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { checkValue, defaultOf } from "../../schema/values.ts";
import { writeEdit } from "./diff.ts";

/** Audiences nest: each is sent the fields of those below it too. */
export const EVERYONE = 1;
export const TEAM = 2;
export const OWNER = 3;
export const SERVER = 4;
const AUDIENCES = { everyone: EVERYONE, team: TEAM, owner: OWNER, server: SERVER };

// Where a row's value has yet to be stored.
const NOT_IN_JOURNAL = 1;
const NOT_IN_PAGES = 2;
export const UNSTORED = NOT_IN_JOURNAL | NOT_IN_PAGES;

/** One field of one type: its exact value now, for every row. */
abstract class BaseColumn {
  readonly spec: NamedSpec;
  /** As errors name it. */
  readonly path: string;
  readonly audience: number;
  readonly initial: unknown;
  /** False only if no row has been assigned to in this tick, so that whoever looks for changes can skip the column. */
  assigned = false;
  /** By row. A write sets it to `UNSTORED`, and the persister takes that back in two steps. */
  unstored = new Uint8Array(0);
  /** False only if no row was written in an earlier tick since the last checkpoint began. */
  private anyUnsaved = false;

  constructor(type: string, spec: NamedSpec) {
    this.spec = spec;
    this.path = `${type}.${spec.name}`;
    this.audience = AUDIENCES[spec.visibleTo ?? "everyone"];
    this.initial = defaultOf(spec);
  }

  grow(capacity: number): void {
    this.unstored = grown(this.unstored, capacity);
  }

  abstract set(row: number, value: unknown): void;

  /** Sets a value that has to be stored and published. */
  assign(row: number, value: unknown): void {
    this.set(row, value);
    this.unstored[row] = UNSTORED;
    this.assigned = true;
  }

  /** Marks a new entity's value as not stored yet. */
  markWritten(row: number): void {
    this.unstored[row] = UNSTORED;
    this.anyUnsaved = true;
  }

  forgetAssignments(): void {
    this.anyUnsaved ||= this.assigned;
    this.assigned = false;
  }

  /** Whether a row has been written since it was last in the journal. */
  isUnjournalled(row: number): boolean {
    return (this.unstored[row] & NOT_IN_JOURNAL) !== 0;
  }

  markJournalled(row: number): void {
    this.unstored[row] &= ~NOT_IN_JOURNAL;
  }

  /** Between ticks, goes through the rows that have been written since the last call. */
  takeUnsavedRows(visit: (row: number) => void): void {
    const { unstored } = this;
    for (let row = 0; this.anyUnsaved && row < unstored.length; row++) {
      if ((unstored[row] & NOT_IN_PAGES) === 0) continue;
      unstored[row] &= ~NOT_IN_PAGES;
      visit(row);
    }
    this.anyUnsaved = false;
  }

  markAllStored(): void {
    this.unstored.fill(0);
    this.anyUnsaved = false;
  }

  check(value: unknown): unknown {
    try {
      return checkValue(this.spec, value, this.path);
    } catch (cause) {
      throw this.refusal(cause);
    }
  }

  /** A game may pass an error's words on to a player, so those for a private field leave the value to the cause. */
  refusal(cause: unknown): unknown {
    if (this.audience === EVERYONE) return cause;
    return new Fault("invalid_value", `${this.path} cannot hold the value that it was given.`, { cause });
  }
}

export class NumberColumn extends BaseColumn {
  readonly scale: Scale;
  exact = new Float64Array(0);

  constructor(type: string, spec: NamedSpec, scale: Scale) {
    super(type, spec);
    this.scale = scale;
  }

  override grow(capacity: number): void {
    super.grow(capacity);
    this.exact = grown(this.exact, capacity);
  }

  get(row: number): unknown {
    return this.scale.fromNumber(this.exact[row]);
  }

  set(row: number, value: unknown): void {
    this.exact[row] = this.scale.toNumber(value);
  }

  encode(writer: ByteWriter, row: number): void {
    writeNumber(writer, this.scale, this.exact[row], "exact");
  }

  decode(reader: ByteReader, row: number): void {
    this.exact[row] = readNumber(reader, this.scale, "exact");
    this.unstored[row] = 0;
  }
}

/** For the fields that are not one number. Their values are immutable, so identity tells a change. */
export class ValueColumn extends BaseColumn {
  readonly scale = undefined;
  readonly values: unknown[] = [];
  /** Whether it holds a list or a map, and so is sent and journalled as edits (DT2). */
  readonly isEditable = isEditable(this.spec);
  /**
   * For each row written in this tick, the value that storage has, so that the journal can hold an edit. A volatile
   * field has none, since storage may be seconds behind it.
   */
  private readonly stored = new Map<number, unknown>();

  override grow(capacity: number): void {
    super.grow(capacity);
    padTo(this.values, capacity);
  }

  get(row: number): unknown {
    return this.values[row];
  }

  set(row: number, value: unknown): void {
    this.values[row] = value;
  }

  override assign(row: number, value: unknown): void {
    if (this.isEditable && !this.spec.volatile && !this.isUnjournalled(row)) this.stored.set(row, this.values[row]);
    super.assign(row, value);
  }

  override forgetAssignments(): void {
    super.forgetAssignments();
    this.forgetStored();
  }

  /** Forgets what storage has, so that the values which wait for the journal go there whole. */
  forgetStored(): void {
    if (this.stored.size > 0) this.stored.clear();
  }

  encode(writer: ByteWriter, row: number): void {
    writeValue(writer, this.spec, this.values[row], "exact");
  }

  /** Writes the edit from the value that storage has. Returns false, and writes nothing, if that is not known. */
  encodeEdit(writer: ByteWriter, row: number): boolean {
    if (!this.stored.has(row)) return false;
    writeEdit(writer, this.spec, this.stored.get(row), this.values[row], "exact");
    return true;
  }

  decode(reader: ByteReader, row: number): void {
    this.load(row, readValue(reader, this.spec, "exact"));
  }

  /** Sets a value that storage has. */
  load(row: number, value: unknown): void {
    this.values[row] = value;
    this.unstored[row] = 0;
  }
}

export type Column = NumberColumn | ValueColumn;

export function createColumn(type: string, spec: NamedSpec): Column {
  const scale = scaleOf(spec);
  return scale ? new NumberColumn(type, spec, scale) : new ValueColumn(type, spec);
}
