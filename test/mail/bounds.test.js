// What keeps mail from a room that nobody has used, and from a room that has too much of it.
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { times } from "../room/coin-room.js";
import { countOf, mailOf, realm } from "./realm.js";

describe("MM2: a room that a match has made", () => {
  const match = ({ object }) =>
    object.turn("hold", () => object.lifecycle.hold({ playerId: "ann", tags: {}, create: {} }));
  const announcing = { cave: { onCreate: (room) => room.send("town", "note", { n: 1 }) } };

  test("posts nothing, and is erased with its letters", async () => {
    const { rooms, cave, story } = realm({}, announcing);
    match(cave);
    await rooms.advance(30_000);
    expect({ story, listing: cave.object.lifecycle.listing() }).toEqual({ story: [], listing: undefined });
  });

  test("is kept once it has taken a letter, and then posts its own", async () => {
    const { rooms, town, cave, story } = realm({}, announcing);
    match(cave);
    town.run((room) => room.send("cave", "note", { n: 2 }, { carry: [room.spawn("sword")] }));
    await rooms.advance(30_000);
    expect(story).toEqual(["cave note 2 from town", "town note 1 from cave"]);
    expect(countOf(cave, "sword")).toBe(1);
  });
});

test.each([
  ["batches", LIMITS.waitingBatches + 1, 0],
  ["bytes", Math.ceil(LIMITS.waitingBatchBytes / 500_000) + 1, 500_000],
])("XR4: a room with too many %s waiting turns the next away, and no letter is lost", async (_what, copies, runes) => {
  const { rooms, town, cave } = realm();
  cave.run(() => {});
  rooms.link("town", "cave").tamper = (what) => times(what === "batch" ? copies : 1, () => 0);
  town.run((room) => room.send("cave", "note", {}, { carry: [room.spawn("sword", { rune: "r".repeat(runes) })] }));
  const problems = [];
  for (let tick = 0; tick < 4; tick++) {
    await rooms.step();
    problems.push(mailOf(town).waiting[0]?.problem);
  }
  expect(problems).toContain("Too many letters are waiting in that room.");
  await rooms.advance(3000);
  expect({ swords: countOf(cave, "sword"), letters: mailOf(town).letters }).toEqual({ swords: 1, letters: 0 });
});
