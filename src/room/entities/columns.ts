import { grown } from "../../base/arrays.ts";
import type { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { RoomError } from "../../base/errors.ts";
import { readNumber, readValue, writeNumber, writeValue } from "../../schema/codec.ts";
import { type Scale, scaleOf } from "../../schema/scale.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { checkValue, defaultOf } from "../../schema/values.ts";

/** Audiences nest: each is sent the fields of those below it too. */
export const EVERYONE = 1;
export const TEAM = 2;
export const OWNER = 3;
export const SERVER = 4;
const AUDIENCES = { everyone: EVERYONE, team: TEAM, owner: OWNER, server: SERVER };

/** One field of one type, for every row: its value now, its value as last published, and the tick of that change. */
abstract class BaseColumn {
  readonly spec: NamedSpec;
  /** As errors name it. */
  readonly path: string;
  /** Its place among the fields that the wire carries. */
  readonly index: number;
  readonly audience: number;
  readonly initial: unknown;
  changedAt = new Uint32Array(0);
  /** False only if no row has been assigned to since the last tick was published, so that the column can be skipped. */
  assigned = false;

  constructor(type: string, spec: NamedSpec, index: number) {
    this.spec = spec;
    this.path = `${type}.${spec.name}`;
    this.index = index;
    this.audience = AUDIENCES[spec.visibleTo ?? "everyone"];
    this.initial = defaultOf(spec);
  }

  /** A command's error reaches its sender, so the error for a private field does not show the value. */
  check(value: unknown): unknown {
    try {
      return checkValue(this.spec, value, this.path);
    } catch (error) {
      if (this.audience === EVERYONE) throw error;
      throw new RoomError("invalid_value", `${this.path} cannot hold the value that it was given.`, { cause: error });
    }
  }
}

export class NumberColumn extends BaseColumn {
  readonly scale: Scale;
  exact = new Float64Array(0);
  rounded: Int32Array | Float64Array;
  /** By how much the last `publish` changed the rounded value. */
  difference = 0.5;

  constructor(type: string, spec: NamedSpec, index: number, scale: Scale) {
    super(type, spec, index);
    this.scale = scale;
    this.rounded = scale.narrow ? new Int32Array(0) : new Float64Array(0);
  }

  grow(capacity: number): void {
    this.exact = grown(this.exact, capacity);
    this.rounded = grown(this.rounded, capacity);
    this.changedAt = grown(this.changedAt, capacity);
  }

  get(row: number): unknown {
    return this.scale.fromNumber(this.exact[row]);
  }

  set(row: number, value: unknown): void {
    this.exact[row] = this.scale.toNumber(value);
  }

  /** Makes the value now the one that the wire carries, and returns whether that is a change. */
  publish(row: number, tick: number): boolean {
    const rounded = this.scale.round(this.exact[row]);
    const before = this.rounded[row];
    if (rounded === before) return false;
    this.difference = this.scale.wrap(rounded - before);
    this.rounded[row] = rounded;
    this.changedAt[row] = tick;
    return true;
  }

  send(writer: ByteWriter, row: number): void {
    writeNumber(writer, this.scale, this.rounded[row], "rounded");
  }

  store(writer: ByteWriter, row: number): void {
    writeNumber(writer, this.scale, this.exact[row], "exact");
  }

  load(reader: ByteReader, row: number): void {
    this.exact[row] = readNumber(reader, this.scale, "exact");
  }
}

/** For the fields that are not one number. Their values are immutable, so identity tells a change. */
export class ValueColumn extends BaseColumn {
  readonly scale = undefined;
  readonly values: unknown[] = [];
  private readonly published: unknown[] = [];

  grow(capacity: number): void {
    this.changedAt = grown(this.changedAt, capacity);
  }

  get(row: number): unknown {
    return this.values[row];
  }

  set(row: number, value: unknown): void {
    if (row === this.published.length) this.published.push(undefined);
    this.values[row] = value;
  }

  publish(row: number, tick: number): boolean {
    if (this.values[row] === this.published[row]) return false;
    this.published[row] = this.values[row];
    this.changedAt[row] = tick;
    return true;
  }

  /** Lets go of a free row's values. */
  clear(row: number): void {
    this.values[row] = this.published[row] = undefined;
  }

  send(writer: ByteWriter, row: number): void {
    writeValue(writer, this.spec, this.published[row], "rounded");
  }

  store(writer: ByteWriter, row: number): void {
    writeValue(writer, this.spec, this.values[row], "exact");
  }

  load(reader: ByteReader, row: number): void {
    this.set(row, readValue(reader, this.spec, "exact"));
  }
}

export type Column = NumberColumn | ValueColumn;

export function createColumn(type: string, spec: NamedSpec, index: number): Column {
  const scale = scaleOf(spec);
  return scale ? new NumberColumn(type, spec, index, scale) : new ValueColumn(type, spec, index);
}
