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

/** One field of one type: its exact value now, for every row. */
abstract class BaseColumn {
  readonly spec: NamedSpec;
  /** As errors name it. */
  readonly path: string;
  readonly audience: number;
  readonly initial: unknown;
  /** False only if no row has been assigned to in this tick, so that whoever looks for changes can skip the column. */
  assigned = false;

  constructor(type: string, spec: NamedSpec) {
    this.spec = spec;
    this.path = `${type}.${spec.name}`;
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

  constructor(type: string, spec: NamedSpec, scale: Scale) {
    super(type, spec);
    this.scale = scale;
  }

  grow(capacity: number): void {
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
  }
}

/** For the fields that are not one number. Their values are immutable, so identity tells a change. */
export class ValueColumn extends BaseColumn {
  readonly scale = undefined;
  readonly values: unknown[] = [];

  get(row: number): unknown {
    return this.values[row];
  }

  set(row: number, value: unknown): void {
    this.values[row] = value;
  }

  encode(writer: ByteWriter, row: number): void {
    writeValue(writer, this.spec, this.values[row], "exact");
  }

  decode(reader: ByteReader, row: number): void {
    this.values[row] = readValue(reader, this.spec, "exact");
  }
}

export type Column = NumberColumn | ValueColumn;

export function createColumn(type: string, spec: NamedSpec): Column {
  const scale = scaleOf(spec);
  return scale ? new NumberColumn(type, spec, scale) : new ValueColumn(type, spec);
}
