/** An object used as a map from names to values that have not been checked. */
export type Values = Record<string, unknown>;

export function isValues(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

/** A non-negative safe integer. */
export function isCount(value: unknown): value is number {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}

export function isFiniteNumber(value: unknown): value is number {
  return Number.isFinite(value);
}

/** With the flag `u`, a pair is one character and does not match. */
const LONE_SURROGATE = /[\ud800-\udfff]/u;

/** The engine's own test is several times faster, but the oldest browsers lack it (CL1). */
function isWellFormed(text: { length: number; isWellFormed?(): boolean }): boolean {
  return text.isWellFormed?.() ?? !LONE_SURROGATE.test(String(text));
}

/** Well-formed text of at most `max` characters (code points). */
export function isText(value: unknown, max: number): value is string {
  if (typeof value !== "string" || value.length > 2 * max || !isWellFormed(value)) return false;
  return value.length <= max || [...value].length <= max;
}

/**
 * The seam where the compiler is told what it cannot work out: that the untyped core's values have a game's inferred
 * types, or that bytes from this project's own writer have the shape that it gave them.
 */
export function trusted<T>(value: unknown): T {
  return value as T;
}
