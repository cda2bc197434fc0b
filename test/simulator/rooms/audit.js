// Compares real rooms with the books. Between turns a room's memory is what it has committed.
import assert from "node:assert/strict";
import { auditRider } from "../riders.js";
import { parentIn, SADDLE } from "./game.js";

const goodsIn = (room) => [...room.all("hero"), ...room.all("sword")];
const goldIn = (room) => goodsIn(room).reduce((sum, { gold }) => sum + gold, room.first("chest").gold);

export function auditAttachments(room) {
  for (const entity of goodsIn(room)) {
    const parent = parentIn(room, entity);
    if (parent) auditRider(entity, parent, SADDLE, () => `in ${room.name}, ${entity.type} ${entity.id}`);
  }
}

export function auditRoom(room, books) {
  const { name } = room;
  const { gold, stamp, seats } = books.rooms.get(name);
  const uuids = goodsIn(room).map(({ uuid }) => uuid);
  assert.equal(room.first("chest").stamp, stamp, `ST1: ${name} is not as its last commit left it`);
  assert.deepEqual(uuids.sort(), books.uuidsIn(name).sort(), `XR2: ${name} has lost or gained an entity`);
  assert.equal(goldIn(room), gold, `XR1: ${name} has lost or gained gold`);
  auditAttachments(room);
  const real = room.players.map(({ id, avatar, travellingTo }) => [id, avatar?.uuid ?? travellingTo]);
  const booked = Array.from(seats, ([id, { journey, departure }]) => [id, departure?.to ?? journey.hero]);
  assert.deepEqual(new Map(real), new Map(booked), `XR3: ${name} has the wrong seats or avatars`);
}

/** Of whichever rooms are in memory. */
export function auditNoDoubles(rooms) {
  const uuids = rooms.flatMap(goodsIn).map(({ uuid }) => uuid);
  assert.equal(new Set(uuids).size, uuids.length, "XR2: an entity is in two places");
}

/** Of all rooms, with nothing in the mail. */
export function auditTotals(rooms, books) {
  const uuids = rooms.flatMap(goodsIn).map(({ uuid }) => uuid);
  assert.deepEqual(uuids.sort(), [...books.places.keys()].sort(), "XR2: entities were not conserved");
  const gold = rooms.reduce((sum, room) => sum + goldIn(room), 0);
  assert.equal(gold, books.minted, "XR1: gold was not conserved");
}
