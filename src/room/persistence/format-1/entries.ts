// An entry is one map: the tick, slot records, chunk records, and each durable part's patch under the part's name. The
// exception is the seats, whose patch has its three keys in the entry itself.
import * as v from "valibot";
import { bytesShape, countShape } from "../../../storage/shapes.ts";
import type { Entry } from "../stored.ts";
import { decodeChunks } from "./chunks.ts";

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

export function loadEntry(stored: v.InferOutput<typeof entryShape>): Entry {
  const { tick, slots: _slots, chunks, ended, seats, events, materials, ...others } = stored;
  return {
    tick,
    patches: {
      ...others,
      seats: { ended, seats, events },
      ...("materials" in stored && { materials: { from: 0, materials } }),
    },
    chunks: chunks ? decodeChunks(chunks) : new Map(),
  };
}
