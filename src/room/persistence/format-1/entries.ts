// An entry is one map: the tick, slot records, chunk records, and each durable part's patch under the part's name. The
// exception is the seats, whose patch has its three keys in the entry itself.
import * as v from "valibot";
import { bytesShape, countShape, valuesShape } from "../../../storage/shapes.ts";
import type { Entry } from "../stored.ts";
import { decodeChunks } from "./chunks.ts";

const list = v.array(v.unknown());
const work = v.array(v.strictTuple([countShape, v.nullable(valuesShape)]));

export const entryShape = v.looseObject({
  tick: countShape,
  slots: v.nullish(bytesShape),
  chunks: v.nullish(bytesShape),
  serial: countShape,
  ended: list,
  seats: list,
  events: list,
  timers: work,
  tasks: work,
});

/** What a timer or a task now says of itself, and format 1 says once for the room. */
interface Origin {
  version: number;
  instance: string | undefined;
}

export function loadEntry(stored: v.InferOutput<typeof entryShape>, origin: Origin): Entry {
  const stamp = (items: v.InferOutput<typeof work>) =>
    items.map(([id, item]) => [id, item && { ...item, ...origin, defaulted: [] }]);
  const { tick, slots: _slots, chunks, ended, seats, events, materials, ...others } = stored;
  return {
    tick,
    patches: {
      ...others,
      timers: stamp(stored.timers),
      tasks: stamp(stored.tasks),
      seats: { ended, seats, events },
      ...("materials" in stored && { materials: { from: 0, materials } }),
    },
    chunks: chunks ? decodeChunks(chunks) : new Map(),
  };
}
