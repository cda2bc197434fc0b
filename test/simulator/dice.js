import { seededRandom } from "../../src/testing/random.ts";

/** Seeded choices. */
export function diceOf(seed) {
  const random = seededRandom(seed ^ 0x51f15eed);
  const int = (min, max) => min + Math.floor(random() * (max - min + 1));
  return { int, chance: (share) => random() < share, pick: (items) => items[int(0, items.length - 1)] };
}
