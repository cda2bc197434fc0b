import { joinBytes } from "../../../base/bytes.ts";
import { LIMITS } from "../../../base/limits.ts";
import { scaleOf } from "../../../schema/scale.ts";
import type { Spec } from "../../../schema/spec.ts";

const ABSENT = Uint8Array.of(0);
const PRESENT = Uint8Array.of(1);
const encoder = new TextEncoder();

export function isRankable(field: Spec): boolean {
  if (field.kind === "optional") return isRankable(field.of);
  if (field.kind === "string") return field.max <= LIMITS.indexedLength;
  return field.kind === "uuid" || scaleOf(field) !== undefined;
}

/** Bytes that sort as the values do: `undefined` first, numbers by size, an enum as it is listed, and text by code point. */
export function rankOf(field: Spec, value: unknown): Uint8Array {
  if (field.kind === "optional") return value === undefined ? ABSENT : rankOf(field.of, value);
  const scale = scaleOf(field);
  return joinBytes([PRESENT, scale ? sortable(scale.toNumber(value)) : encoder.encode(String(value))]);
}

/** A big-endian double sorts by its bytes once its sign is flipped, and with a negative number all the other bits too. */
function sortable(number: number): Uint8Array {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setFloat64(0, number + 0);
  if (number < 0) return bytes.map((byte) => ~byte);
  bytes[0] |= 0x80;
  return bytes;
}

/** All about a field that its rows' ranks depend on, so that widening a range rebuilds no index. */
export function rankingOf(field: Spec): unknown {
  if (field.kind === "optional") return rankingOf(field.of);
  return field.kind === "enum" ? field.values : scaleOf(field) ? "number" : "text";
}
