/** Runs of each fuzz test. Raise it for a long run: `FUZZ_RUNS=20000 npm test -- test/workerd/backup`. */
export const FUZZ_RUNS = Number(process.env.FUZZ_RUNS ?? 150);

/** Gives `random(n)`, a seeded integer below n. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % below;
  };
}

/** A copy of the bytes with a few flipped, maxed out, removed, repeated or cut off. */
export function mutate(original, random) {
  let bytes = Buffer.from(original);
  for (let edits = 1 + random(3); edits > 0 && bytes.length > 0; edits--) {
    // Headers and counts are at the front, so it gets half of the edits.
    const at = random(random(2) ? bytes.length : Math.min(64, bytes.length));
    const end = Math.min(bytes.length, at + 1 + random(8));
    const kind = random(8);
    if (kind < 4) bytes[at] ^= 1 << random(8);
    else if (kind === 4) bytes.fill(0xff, at, end);
    else if (kind === 5) bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(end)]);
    else if (kind === 6) bytes = Buffer.concat([bytes.subarray(0, end), bytes.subarray(at)]);
    else bytes = bytes.subarray(0, at);
  }
  return bytes;
}
