import * as fc from "fast-check";
import { expect, test } from "vitest";
import { packPlain } from "../../src/base/msgpack-writer.ts";
import { unpack } from "../../src/base/unpack.ts";

test("msgpackr reads back whatever the client's own packer writes", async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, 127, 128, 65_535, 65_536, 2 ** 32 - 1, 2 ** 32, -1, "é".repeat(40_000)),
      fc.double({ noNaN: true }).map((number) => number + 0),
      fc.string({ unit: "grapheme", maxLength: 40 }),
      fc.uint8Array({ maxLength: 300 }),
      fc.array(tie("value"), { maxLength: 20, size: "max" }),
      fc.dictionary(fc.stringMatching(/^[a-z]{1,6}$/), tie("value"), {
        maxKeys: 20,
        size: "max",
        noNullPrototype: true,
      }),
    ),
  }));
  const roundTrip = (given) => void expect(unpack(packPlain(given), "bad_message")).toEqual(given);
  await fc.assert(fc.property(value, roundTrip), { seed: 1, numRuns: 100 });
});
