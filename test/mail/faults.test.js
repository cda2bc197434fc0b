// Races and lies between rooms, each as a story.
import { expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { decodeWire2Message, encodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import { microtasks } from "../../src/testing/virtual-platform.ts";
import { endings, outcome } from "../room/coin-room.js";
import { countOf, game, mailOf, realm } from "./realm.js";

test("XR3: a client that reconnects in the very tick in which its player leaves and comes back keeps the seat", async () => {
  const { rooms, town } = realm({}, { cave: { onArrive: (room, player) => room.transfer(player, "town") } });
  const ann = await town.join("ann");
  const { uuid } = ann.avatar;
  const codes = endings(ann);
  rooms.link(ann).cut();
  await rooms.step();
  rooms.link(ann).stall();
  await rooms.advance(1000);
  const link = rooms.link("town", "cave");
  link.tamper = (what) => (what === "reply" ? [] : [0]);
  link.onArrival = ({ from }) => from === "cave" && rooms.link(ann).restore();
  town.run((room) => room.transfer("ann", "cave"));
  await rooms.advance(3000);
  expect(codes).not.toContain("seat_expired");
  expect(ann).toMatchObject({ status: "connected", name: "town", avatar: { uuid } });
});

test("ST1, XR3: a client that follows its player is not turned away by a close that is never committed", async () => {
  const { rooms, town, cave } = realm({}, { cave: { actions: { shut: { run: (room) => room.close() } } } });
  const ann = await town.join("ann");
  rooms.link(ann).stall();
  town.run((room) => room.transfer("ann", "cave"));
  await rooms.advance(1000);
  const shutting = outcome(cave.object.lifecycle.act("shut", {}));
  rooms.link(ann).restore();
  cave.deliver();
  await microtasks();
  cave.deliver();
  const { sql } = cave.object;
  sql.beforeExec = (query) => {
    if (!query.includes("INTO room_journal")) return;
    sql.beforeExec = undefined;
    throw new Error("The disk has failed.");
  };
  await rooms.advance(5000);
  expect(await shutting).toBe("restarted");
  expect({ status: ann.status, name: ann.name }).toEqual({ status: "connected", name: "cave" });
});

test("FL6: a letter that kills each room that it creates is refused in the end", async () => {
  const note = () => cave.object.crash();
  const { rooms, town, cave, story } = realm({}, { cave: { messages: { note } } });
  rooms.link("town", "cave").cut();
  town.run((room) => room.send("cave", "note", { n: 1 }));
  // By now the tries are so far apart that each unused room is erased before the next.
  await rooms.advance(120_000);
  rooms.link("town", "cave").restore();
  await rooms.advance(1_800_000);
  expect(story).toEqual(["town undelivered 1 internal"]);
});

test.each([
  ["onUndelivered", "town", (room, carry) => room.send("nowhere", "note", {}, { carry })],
  ["onTransferFailed", "town", (room, carry) => room.transfer("ann", "nowhere", { carry })],
  ["onLeave", "cave", (room, carry) => room.transfer("ann", "cave", { carry })],
])("FL6, XR2: an answer whose %s keeps killing the sender is taken without it", async (hook, end, send) => {
  const { rooms, town, logs } = realm({}, { town: { [hook]: () => void town.object.crash() } });
  const ann = await town.join("ann");
  town.run((room) => send(room, [room.spawn("sword")]));
  await rooms.advance(120_000);
  expect(logs.filter(({ event }) => event === "job_refused")).toHaveLength(1);
  expect([ann.status, ann.name, mailOf(town).letters]).toEqual(["connected", end, 0]);
  expect(countOf(rooms.room(end), "sword")).toBe(1);
});

/** A join of the town by a client that says, of a forward that is true, that it leads nowhere. */
function joinWithLie(town, ticket) {
  const link = town.network("ann");
  link.tamperUp = (bytes) => {
    const message = decodeWire2Message(bytes);
    const lies = message.kind === "hello" && !message.forwarded && !message.resume;
    return [{ bytes: lies ? encodeWire2Message({ ...message, staleTicket: ticket }).slice() : bytes }];
  };
  return joinThrough(game, link, {});
}

test.each(["cave", "cave tower"])("XR3: a client's word does not clear a true forward: %s", async (names) => {
  const { rooms, town, story } = realm();
  const trail = names.split(" ");
  const ann = await town.join("ann");
  for (const to of trail) {
    rooms.room(ann.name).run((room) => room.transfer("ann", to));
    await rooms.advance(500);
  }
  const { ticket } = town.object.lifecycle.post.forwards.noticeFor("ann", {});
  const { uuid } = ann.avatar;
  expect(await rooms.settle(joinWithLie(town, ticket))).toMatchObject({ name: trail.at(-1), avatar: { uuid } });
  expect(story.filter((line) => line === "town join ann")).toHaveLength(1);
});

test("XR3: nor does it clear one whose room cannot be asked, and the player's next join goes onward", async () => {
  const { rooms, town, story } = realm();
  await town.join("ann");
  town.run((room) => room.transfer("ann", "cave"));
  await rooms.advance(500);
  const { ticket } = town.object.lifecycle.post.forwards.noticeFor("ann", {});
  rooms.link("town", "cave").cut();
  await expect(rooms.settle(joinWithLie(town, ticket))).rejects.toMatchObject({ code: "timed_out" });
  expect((await town.join("ann")).name).toBe("cave");
  expect(story.filter((line) => line === "town join ann")).toHaveLength(1);
});

test("XR3: a forward whose end was never reported is cleared once the other room has confirmed it", async () => {
  const { rooms, town } = realm();
  const ann = await town.join("ann");
  town.run((room) => room.transfer("ann", "cave"));
  await rooms.advance(500);
  const asked = [];
  rooms.link("town", "cave").tamper = (what, { about }) => {
    if (what === "reply" && about) asked.push(about);
    return about ? [0] : [];
  };
  await rooms.settle(ann.leave());
  await rooms.advance(1000);
  expect((await town.join("ann")).name).toBe("town");
  expect(asked).toEqual(["ann"]);
});
