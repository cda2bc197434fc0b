// Reads the vectors, and judges what a client has made of one. docs/protocol.md describes the format.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { unpack } from "msgpackr";
import { expect } from "vitest";

export const VECTOR_FOLDER = fileURLToPath(new URL("./vectors", import.meta.url));

/** One run for each ending of a vector, or else one for all of it. */
export function runsOf(name, { steps, endings, predicts }) {
  if (!endings) return [{ name, predicts, steps }];
  return endings.map((ending) => ({ name: `${name}: ${ending.about}`, predicts, steps: [...steps, ...ending.steps] }));
}

export function storedRuns() {
  return readdirSync(VECTOR_FOLDER).flatMap((file) =>
    runsOf(file.replace(".json", ""), JSON.parse(readFileSync(`${VECTOR_FOLDER}/${file}`, "utf8"))),
  );
}

/** Numbers that are not whole may differ in their last digits. */
function approximately(value) {
  if (typeof value === "number") return Number.isInteger(value) ? value : expect.closeTo(value, 9);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(approximately);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, approximately(member)]));
}

/** `observed` has a client's state at each step that expects one, with its messages since the last as `sent`. */
export function expectConformance({ steps }, observed) {
  const checks = steps.filter((step) => step.expect);
  expect(observed).toHaveLength(checks.length);
  for (const [place, { about, expect: expected }] of checks.entries()) {
    const { sent, drawn, despawned, ...state } = observed[place];
    const messages = sent.map((message) => unpack(Buffer.from(message, "base64")));
    const all = {
      ...state,
      resyncs: messages.filter(([kind]) => kind === 2).length,
      commandsSent: messages.flatMap((message) => (message[0] === 1 ? message[9].map(([sequence]) => sequence) : [])),
      inputsSent: messages.flatMap((message) => (message[0] === 1 ? message[7].map(([, values]) => values) : [])),
      despawned: despawned.toSorted((a, b) => a.id - b.id),
    };
    const { drawn: poses = {}, unchanged, ...exact } = expected;
    if (unchanged) for (const key of ["avatar", "entities", "chunks"]) exact[key] = checks[place - 1].expect[key];
    expect(Object.fromEntries(Object.keys(exact).map((key) => [key, all[key]])), about).toEqual(approximately(exact));
    for (const [id, pose] of Object.entries(poses)) {
      for (const axis of "xyz") expect(drawn[id][axis], `${about}: ${axis}`).toBeCloseTo(pose[axis], 3);
    }
  }
}
