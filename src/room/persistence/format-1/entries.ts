// An entry is one map: the tick, slot records, chunk records, and each durable part's patch under the part's name. The
// exception is the seats, whose patch has its three keys in the entry itself.
import * as v from "valibot";
import type { Values } from "../../../base/data.ts";
import { bytesShape, countShape } from "../../../storage/shapes.ts";
import type { Entry } from "../stored.ts";
import { decodeChunks, encodeChunks } from "./chunks.ts";

const list = v.array(v.unknown());

export const entryShape = v.looseObject({
  tick: countShape,
  slots: v.nullish(bytesShape),
  chunks: v.nullish(bytesShape),
  serial: countShape,
  ended: list,
  seats: list,
  events: list,
  timers: list,
  tasks: list,
});

export function storeEntry({ tick, patches, chunks }: Entry, slots?: Uint8Array): Values {
  // These lists are in every entry, even when their parts have not changed.
  const stored: Values = { tick, ended: [], seats: [], events: [], timers: [], tasks: [] };
  Object.assign(stored, patches, patches.seats);
  if (slots) stored.slots = slots;
  if (chunks.size > 0) stored.chunks = encodeChunks(chunks);
  return stored;
}

export function loadEntry(stored: v.InferOutput<typeof entryShape>): Entry {
  const { tick, slots: _slots, chunks, ended, seats, events, ...others } = stored;
  return {
    tick,
    patches: { ...others, seats: { ended, seats, events } },
    chunks: chunks ? decodeChunks(chunks) : new Map(),
  };
}
