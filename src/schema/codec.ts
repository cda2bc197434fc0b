import type { ByteReader, ByteWriter } from "../base/bytes.ts";
import { trusted, type Values } from "../base/data.ts";
import { FrozenMap, itemsOf } from "./maps.ts";
import { type Scale, scaleOfNumber } from "./scale.ts";
import { type Ref, type Spec, unknownKind } from "./spec.ts";
import { mapFields } from "./values.ts";

/** Storage keeps numbers `exact`, and the wire carries them `rounded`. */
export type Precision = "exact" | "rounded";

function isFloat(scale: Scale, precision: Precision): boolean {
  return precision === "exact" ? scale.continuous : !scale.integral;
}

/** Writes a number that is already at the given precision. */
export function writeNumber(writer: ByteWriter, scale: Scale, number: number, precision: Precision): void {
  if (isFloat(scale, precision)) writer.f64(number);
  else writer.zigzag(number);
}

export function readNumber(reader: ByteReader, scale: Scale, precision: Precision): number {
  const number = isFloat(scale, precision) ? reader.f64() : reader.zigzag();
  const known = scale.labels ? number >= 0 && number < scale.labels.length : Number.isFinite(number);
  return known ? number : reader.fail("A number is outside its field's type");
}

/** Writes a value that `checkValue` has passed. */
export function writeValue(writer: ByteWriter, spec: Spec, value: unknown, precision: Precision): void {
  switch (spec.kind) {
    case "bool":
    case "trigger":
    case "int":
    case "fixed":
    case "float":
    case "angle":
    case "enum": {
      const scale = scaleOfNumber(spec);
      const number = scale.toNumber(value);
      writeNumber(writer, scale, precision === "exact" ? number : scale.round(number), precision);
      break;
    }
    case "string":
    case "uuid":
      writer.string(String(value));
      break;
    case "bytes":
      writer.bytes(trusted(value));
      break;
    case "ref": {
      const ref = trusted<Ref | null>(value);
      writer.varint(ref ? ref.id + 1 : 0);
      if (ref) writer.varint(ref.generation);
      break;
    }
    case "list":
    case "map": {
      const items = itemsOf(value);
      writer.varint(items.length);
      for (const item of items) writeItem(writer, spec, item, precision);
      break;
    }
    case "struct":
      for (const field of spec.fields) writeValue(writer, field, trusted<Values>(value)[field.name], precision);
      break;
    case "optional":
      writer.u8(value === undefined ? 0 : 1);
      if (value !== undefined) writeValue(writer, spec.of, value, precision);
      break;
    default:
      unknownKind(spec);
  }
}

export function readValue(reader: ByteReader, spec: Spec, precision: Precision): unknown {
  switch (spec.kind) {
    case "bool":
    case "trigger":
    case "int":
    case "fixed":
    case "float":
    case "angle":
    case "enum": {
      const scale = scaleOfNumber(spec);
      const number = readNumber(reader, scale, precision);
      return scale.fromNumber(precision === "exact" ? number : scale.unround(number));
    }
    case "string":
    case "uuid":
      return reader.string();
    case "bytes":
      return new Uint8Array(reader.bytes());
    case "ref": {
      const id = reader.varint() - 1;
      return id < 0 ? null : Object.freeze({ type: spec.type, id, generation: reader.varint() });
    }
    case "list":
    case "map":
      return collectionOf(spec, readItems(reader, spec, reader.varint(), precision));
    case "struct":
      return mapFields(spec.fields, (field) => readValue(reader, field, precision));
    case "optional":
      return reader.u8() === 0 ? undefined : readValue(reader, spec.of, precision);
    default:
      return unknownKind(spec);
  }
}

export type CollectionSpec = Spec & { kind: "list" | "map" };

/** A map's item is an entry: its key, and then its value. */
export function writeItem(writer: ByteWriter, spec: CollectionSpec, item: unknown, precision: Precision): void {
  if (spec.kind === "map") writer.string(trusted<[string]>(item)[0]);
  writeValue(writer, spec.of, spec.kind === "map" ? trusted<unknown[]>(item)[1] : item, precision);
}

export function readItems(reader: ByteReader, spec: CollectionSpec, length: number, precision: Precision): unknown[] {
  if (length > spec.max || length > reader.remaining) reader.fail(`A ${spec.kind} is too long`);
  const readOne = () => readValue(reader, spec.of, precision);
  return Array.from({ length }, spec.kind === "map" ? () => [reader.string(), readOne()] : readOne);
}

export function collectionOf(spec: CollectionSpec, items: unknown[]): unknown {
  return spec.kind === "map" ? new FrozenMap(trusted<[string, unknown][]>(items)) : Object.freeze(items);
}
