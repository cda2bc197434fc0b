import { readFileSync } from "node:fs";
import { unpack } from "msgpackr";
import { expect, test } from "vitest";
import { publicSchema } from "../../src/schema/spec.ts";
import { game } from "./game.js";
import { recordVectors } from "./record.js";
import { replay } from "./replay.js";
import { stories } from "./stories.js";
import { expectConformance, storedRuns } from "./vectors.js";

if (process.env.RECORD) await recordVectors();
const runs = storedRuns();

test.for(runs.map((run) => [run.name, run]))(
  "RP3, RP10: the TypeScript client passes the vector %s",
  async ([, run]) => {
    expectConformance(run, await replay(run));
  },
);

test.for(Object.keys(stories))("the story %s can still be recorded from today's room", async (name) => {
  const run = await stories[name]();
  expectConformance(run, await replay(run));
});

test("the vectors have every kind of message, and the schema beside them is their game's", () => {
  const received = runs
    .filter(({ name }) => name in stories)
    .flatMap(({ steps }) => steps.filter((step) => step.receive));
  const messages = received.map(({ receive }) => unpack(Buffer.from(receive, "base64")));
  expect(new Set(messages.map(([kind]) => kind))).toEqual(new Set([0, 1, 2, 3, 4, 5]));
  expect(JSON.parse(readFileSync(new URL("./schema.json", import.meta.url), "utf8"))).toEqual(
    publicSchema(game.$.schema),
  );
});
