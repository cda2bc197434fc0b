// Checking the shape of stored MessagePack. A checksum finds accidents, but a backup can be edited and sealed again,
// and a wrong shape that got as far as a tick would be folded into the next checkpoint.
import * as v from "valibot";
import { isValues, trusted, type Values } from "../base/data.ts";
import { LIMITS } from "../base/limits.ts";
import { unpack } from "../base/unpack.ts";
import { type NamedSpec, walkSpec } from "../schema/spec.ts";
import { StorageDamage } from "./blobs.ts";

/** The deepest thing stored is a player's claims, which may be nothing but brackets. */
const STORED_DEPTH = LIMITS.claimsBytes / 2 + 16;

export const countShape = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const finiteShape = v.pipe(v.number(), v.finite());
export const bytesShape = v.custom<Uint8Array>((value) => value instanceof Uint8Array);
/** A game's own values, passed on untouched. `v.record` would drop keys such as `constructor`, which claims may have. */
export const valuesShape = v.custom<Values>(isValues);

export const fieldsShape = v.array(
  v.pipe(
    v.looseObject({ name: v.string(), kind: v.string() }),
    v.transform((field) => trusted<NamedSpec>(field)),
    // Walking it finds a missing part. A kind that is not known is for the reader to refuse.
    v.check((field) => walkSpec(field, "").toArray().length > 0),
  ),
);

/** Gives a decoded value if it has a shape, and otherwise throws `corrupt`. */
export function checkShape<T>(shape: v.GenericSchema<unknown, T>, value: unknown, what: string): T {
  const result = v.safeParse(shape, value, { abortEarly: true });
  if (result.success) return result.output;
  throw new StorageDamage(`The stored ${what} is malformed.`);
}

export function readPacked<T>(shape: v.GenericSchema<unknown, T>, bytes: Uint8Array, what: string): T {
  return checkShape(shape, unpack(bytes, "corrupt", STORED_DEPTH), what);
}
