// A key means another entity in the next room, so none that the client has kept may be used there.
import { defineGame, t } from "edgeroom";
import { expect, test } from "vitest";
import { outcome, thrown } from "../room/coin-room.js";
import { coast, game, parts, predictionOf } from "./coast.js";

/** The isle has a pet under each key that the port will use. */
async function inPort(ofGame = game) {
  const story = coast({}, ofGame);
  story.isle.run((room) => [0, 1, 2].map(() => room.spawn("pet", { name: "islander" })));
  story.port.run((room) => room.spawn("pet", { name: "local" }));
  const ann = await story.port.join("ann", predictionOf(ofGame));
  const arrival = new Promise((resolve) => ann.on("travel", resolve));
  const sail = () => story.rooms.settle(Promise.all([ann.call("sail", { to: "isle" }), arrival]));
  return { ...story, ann, sail };
}

test("XR3: held input goes on in the next room without its references, and takes no entity of the old one", async () => {
  const { rooms, isle, ann, sail } = await inPort(
    defineGame({ ...parts, input: { ...parts.input, aim: t.ref("pet") } }),
  );
  const local = ann.first("pet");
  ann.setInput({ dx: 1, aim: local });
  await sail();
  await rooms.advance(500);
  expect(isle.run((room) => room.player("ann").input)).toEqual({ dx: 1, aim: null });
  expect(thrown(() => ann.setInput({ aim: local }))).toBe("stale_entity");

  ann.setInput({ aim: ann.first("pet") });
  await rooms.advance(500);
  expect(isle.run((room) => room.get(room.player("ann").input.aim).name)).toBe("islander");
});

test("XR3: an event that waits for its handler through a journey names nothing in the next room", async () => {
  const { rooms, port, isle, ann, sail } = await inPort();
  const announce = (room) => room.emit("found", { pet: room.first("pet") });
  port.run(announce);
  await sail();
  isle.run(announce);
  await rooms.advance(500);
  const names = [];
  ann.onEvent("found", ({ pet }) => names.push(ann.get(pet)?.name));
  expect(names).toEqual([undefined, "islander"]);
});

test("XR3, PR1: a guess that was given a key, and whose entity was never sent, is stale in the next room", async () => {
  const { rooms, port, ann, sail } = await inPort();
  rooms.link(ann).delay(100);
  const answer = ann.call("adopt", { name: "Rex" });
  const guess = ann.get(ann.avatar.pet);
  while (!port.run((room) => room.first("hero").pet)) await rooms.step();
  rooms.link(ann).cut();
  port.run((room) => room.destroy(room.first("hero").pet));
  rooms.link(ann).restore();
  await rooms.settle(answer);
  expect([guess.id, guess.alive]).toEqual([2, false]);
  await sail();
  expect(await rooms.settle(outcome(ann.call("teach", { pet: guess, trick: 1 })))).toBe("stale_entity");
});
