// Records the vectors afresh: RECORD=1 npm test -- test/conformance
import { writeFileSync } from "node:fs";
import { publicSchema } from "../../src/schema/spec.ts";
import { game } from "./game.js";
import { refusals } from "./refusals.js";
import { stories } from "./stories.js";

const LISTED = ["steps", "endings"];

/** JSON with one step on each line. */
function lines(holder) {
  const member = ([key, value]) => {
    const each = (item) => (key === "endings" ? lines(item) : JSON.stringify(item));
    return `"${key}": ${LISTED.includes(key) ? `[\n${value.map(each).join(",\n")}\n]` : JSON.stringify(value)}`;
  };
  return `{${Object.entries(holder)
    .filter(([, value]) => value !== undefined)
    .map(member)
    .join(", ")}}`;
}

export async function recordVectors() {
  const write = (path, text) => writeFileSync(new URL(path, import.meta.url), `${text}\n`);
  write("./schema.json", JSON.stringify(publicSchema(game.$.schema)));
  for (const [name, story] of Object.entries({ ...stories, refusals }))
    write(`./vectors/${name}.json`, lines(await story()));
}
