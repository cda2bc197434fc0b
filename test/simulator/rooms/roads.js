// The links between rooms: what they lose, repeat and delay, and how deep the calls on them nest.
import assert from "node:assert/strict";
import { NAMES } from "./game.js";

const MOST_DEPTH = 6;
/** The longest is past a sender's patience, so that the copy comes after a later try. */
const DELAYS_MS = [60, 300, 1200, 4000, 20_000];

export class Roads {
  /** For each pair of rooms: its link, and the share of batches and replies that it mangles. */
  all = [];
  /** When the last delayed copy arrives. */
  clearAtMs = 0;
  /** Of the newest call that each object has had. The platform counts the object's own calls from there. */
  #depths = new Map();
  #run;

  constructor(run) {
    this.#run = run;
    for (const [place, a] of NAMES.entries()) for (const b of NAMES.slice(place)) this.#add(a, b);
    for (const site of run.sites.values()) this.#watchDepth(site);
  }

  #add(a, b) {
    const road = { ends: [a, b], link: this.#run.platform.link(a, b), mangling: 0 };
    const receiverOf = ({ from }) => (from === a ? b : a);
    road.link.tamper = (what, batch) => {
      if (what === "batch") this.#run.check(() => this.#checkDepth(batch));
      const delaysMs = this.#mangle(what, road);
      const numbers = batch.letters?.map(({ number }) => number);
      if (batch.about) this.#run.reached.add("inquiry");
      this.#run.trace?.(what, batch.from, "to", receiverOf(batch), JSON.stringify({ numbers, delaysMs }));
      return delaysMs;
    };
    road.link.onArrival = (batch) => this.#depths.set(receiverOf(batch), batch.depth);
    this.all.push(road);
  }

  /** An alarm begins at the top again, and so does a new copy of the object. */
  #watchDepth({ name, object, faults }) {
    const [turn, evict] = [faults.turn.bind(faults), object.evict.bind(object)];
    faults.turn = (entry, run) => {
      if (entry === "alarm") this.#depths.delete(name);
      return turn(entry, run);
    };
    object.evict = () => {
      this.#depths.delete(name);
      evict();
    };
  }

  #checkDepth({ from, depth }) {
    assert(depth > (this.#depths.get(from) ?? 0), `MM3: ${from} understates the depth of a call`);
    assert(depth <= MOST_DEPTH, `MM3: a call from ${from} is ${depth} deep`);
    if (depth === MOST_DEPTH) this.#run.reached.add("deepest call");
  }

  #mangle(what, { mangling }) {
    const { dice, reached, clock } = this.#run;
    if (!dice.chance(mangling)) return [0];
    const laterMs = dice.pick(DELAYS_MS);
    // A twin comes before the first copy has a receipt.
    const fates = { lost: [], late: [laterMs], repeated: [0, laterMs], twinned: [0, 0] };
    const [fate, delaysMs] = dice.pick(Object.entries(fates));
    reached.add(`${fate} ${what}`);
    this.clearAtMs = Math.max(this.clearAtMs, clock.now() + laterMs + 1000);
    return delaysMs;
  }

  mend() {
    for (const road of this.all) {
      road.mangling = 0;
      road.link.restore();
    }
  }
}
