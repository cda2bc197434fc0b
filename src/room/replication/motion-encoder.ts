import { BitWriter, CHUNK_BITS, shortGamma, writeGamma } from "../../base/bits.ts";
import { IntList, type ReadonlyIntList } from "../../base/int-list.ts";
import { CHECK_BYTES, checkWith, writeOthers } from "../../protocol/wire-2/motion.ts";
import { EVERYONE } from "../world/columns.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import type { PublishedTable } from "./published.ts";
import type { PublishedTick } from "./publisher.ts";
import { readStep } from "./tick-deltas.ts";
import { AUDIENCE, BASELINE, ENTRY_BITS, type EntityView, NEVER, PUBLIC } from "./view.ts";

/** A gap below this takes at most 7 bits, which leaves the rest of a chunk to a code. */
const SHORT_GAP = 16;
const SHORT_CODE_BITS = CHUNK_BITS - 7 + 1;

/** Writes the motion section of a frame that has all that its view is owed. Its results are good until the next call. */
export class MotionEncoder {
  /** The places that need a record, and the ids among those whose step the client thereby does not learn. */
  readonly rest = new IntList();
  readonly missedSteps = new IntList();
  private readonly writer = new BitWriter();
  private readonly despawnIds = new IntList();
  private readonly differences: Int32Array;
  private readonly slots: ReadonlySlots;
  private readonly types: readonly PublishedTable[];

  constructor(slots: ReadonlySlots, types: readonly PublishedTable[]) {
    this.slots = slots;
    this.types = types;
    this.differences = new Int32Array(Math.max(0, ...types.map(({ columns }) => columns.length)));
  }

  /** Undefined if no entity has stepped. */
  encode(
    view: EntityView,
    { items: places, count }: ReadonlyIntList,
    published: PublishedTick,
  ): Uint8Array | undefined {
    const { writer, rest, missedSteps } = this;
    const { tick, stepCodes } = published;
    const { baselines, codes } = stepCodes;
    const { generations } = this.slots;
    const { entries } = view;
    const despawned = this.listDespawns(view);
    const unpredicted = view.unpredictedAt(tick);
    let [nextDespawned, nextUnpredicted] = [0, 0];
    // The client's places count what it is about to lose, and not what it is about to gain.
    let [shift, lastPlace, check] = [0, -1, tick];
    writer.clear();
    rest.reset(count);
    missedSteps.reset(count);
    for (let i = 0; i < count; i++) {
      const place = places[i];
      const id = entries[place];
      const baseline = entries[place + BASELINE];
      if (baseline < baselines[id] || (entries[place + AUDIENCE] !== PUBLIC && !this.isPublicNews(entries, place))) {
        if (baseline === 0) shift--;
        if (stepCodes.has(id)) missedSteps.items[missedSteps.count++] = id;
        rest.items[rest.count++] = place;
        continue;
      }
      for (; despawned[nextDespawned] < id; nextDespawned++) shift++;
      const held = (place >> ENTRY_BITS) + shift;
      const gap = held - lastPlace;
      lastPlace = held;
      check = checkWith(check, id, generations[id]);
      while (unpredicted !== undefined && unpredicted[nextUnpredicted] < id) nextUnpredicted++;
      const code = codes[id];
      const isPredicted = unpredicted !== undefined && unpredicted[nextUnpredicted] !== id;
      if (isPredicted && gap < SHORT_GAP && code >>> SHORT_CODE_BITS === 0) {
        // Nearly every step: its gap and its code go out as one chunk.
        const zeros = 31 - Math.clz32(gap);
        const bits = 31 - Math.clz32(code);
        const gapBits = 2 * zeros + 1;
        writer.write(shortGamma(gap, zeros) | ((code ^ (1 << bits)) << gapBits), gapBits + bits);
        continue;
      }
      writeGamma(writer, gap);
      if (isPredicted) stepCodes.copyCode(code, writer);
      else this.writeUnpredicted(id, published);
    }
    return lastPlace < 0 ? undefined : this.finish(check);
  }

  /** In order, and ended by a number past any id. */
  private listDespawns({ despawns }: EntityView): Int32Array {
    const { despawnIds } = this;
    despawnIds.reserve(despawns.length + 1);
    const { items } = despawnIds;
    let sorted = true;
    for (let i = 0; i < despawns.length; i++) {
      items[i] = despawns[i].id;
      sorted &&= i === 0 || items[i - 1] < items[i];
    }
    if (!sorted) items.subarray(0, despawns.length).sort();
    items[despawns.length] = NEVER;
    return items;
  }

  /** Whether an entry that has private fields is owed none of them. */
  private isPublicNews(entries: Uint32Array, place: number): boolean {
    const { contents, rows } = this.slots;
    const id = entries[place];
    const audience = entries[place + AUDIENCE] & 0xff;
    if (audience !== entries[place + AUDIENCE] >> 8) return false;
    return (
      audience === EVERYONE ||
      !this.types[contents[id] - LIVE].changedPrivately(rows[id], audience, entries[place + BASELINE])
    );
  }

  /** For a client that did not see this entity's last step, and so predicts none. */
  private writeUnpredicted(id: number, { steps, stepAt }: PublishedTick): void {
    const fields = this.types[this.slots.contents[id] - LIVE].columns.length;
    readStep(steps, stepAt[id], this.differences, fields);
    writeOthers(this.writer, this.differences, 0, fields);
  }

  private finish(check: number): Uint8Array {
    const { writer } = this;
    writer.fillByte();
    for (let byte = 0; byte < CHECK_BYTES; byte++) writer.write((check >> (8 * byte)) & 0xff, 8);
    return writer.view();
  }
}
