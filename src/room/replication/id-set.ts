import type { IntList } from "../../base/int-list.ts";

/** A set of slot ids that gives them back in order. A second level of bits keeps that cheap when they are few. */
export class IdSet {
  private words = new Int32Array(0);
  private summary = new Int32Array(0);

  /** Makes room for the ids below `slots`. The set has to be empty. */
  fit(slots: number): void {
    if (slots <= this.words.length << 5) return;
    this.summary = new Int32Array((slots >> 10) + 1);
    this.words = new Int32Array(this.summary.length << 5);
  }

  add(id: number): void {
    this.words[id >> 5] |= 1 << id;
    this.summary[id >> 10] |= 1 << (id >> 5);
  }

  /** Empties the set into a list, in order. */
  drainInto(sorted: IntList): void {
    const { words, summary } = this;
    let count = 0;
    for (let top = 0; top < summary.length; top++) {
      for (let used = summary[top]; used !== 0; used &= used - 1) {
        const word = (top << 5) | (31 - Math.clz32(used & -used));
        sorted.reserve(count + 32);
        const { items } = sorted;
        for (let bits = words[word]; bits !== 0; bits &= bits - 1) {
          items[count++] = (word << 5) | (31 - Math.clz32(bits & -bits));
        }
        words[word] = 0;
      }
      summary[top] = 0;
    }
    sorted.count = count;
  }
}
