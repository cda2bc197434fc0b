// Parsers for the values of options. Commander prints a refusal after the option's name.
import { isIP } from "node:net";
import { InvalidArgumentError } from "commander";
import { isValues, type Values } from "../base/data.ts";
import type { Point } from "../voxel/types.ts";

export function cell(text: string): Point {
  if (!/^\s*-?\d+(\s*,\s*-?\d+){2}\s*$/.test(text)) {
    throw new InvalidArgumentError("Give three whole numbers, such as 0,-4,16.");
  }
  const [x, y, z] = text.split(",").map(Number);
  return [x, y, z];
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

/** An id, or an id and a generation as `history` prints them. */
export function entityKey(text: string): { id: number; generation?: number } {
  const [, id, generation] = text.match(/^(\d{1,10})(?::g(\d{1,10}))?$/) ?? [];
  if (id === undefined) throw new InvalidArgumentError("Give an id such as 7, or a key such as 7:g1.");
  return { id: Number(id), ...(generation && { generation: Number(generation) }) };
}

export function hostName(text: string): string {
  if (isIP(text) || /^[a-z\d][a-z\d.-]*$/i.test(text)) return text;
  throw new InvalidArgumentError("Give an address without a port, such as 0.0.0.0 or ::1.");
}

const UNITS_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** In Unix milliseconds. */
export function time(text: string): number {
  const [, amount, unit] = text.match(/^(\d+(?:\.\d+)?)([smhd])$/) ?? [];
  if (unit) return Math.max(0, Math.round(Date.now() - Number(amount) * UNITS_MS[unit]));
  const ms = /^\d{12,15}$/.test(text) ? Number(text) : /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (ms >= 0) return ms;
  throw new InvalidArgumentError(
    "Give how long ago, such as 90s, 15m, 2h or 1d; a date, such as 2026-03-01T18:00Z; or Unix milliseconds.",
  );
}

export function jsonObject(text: string): Values {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // Refused below.
  }
  if (isValues(value)) return value;
  throw new InvalidArgumentError('Give a JSON object, such as {"team":"red"}.');
}
