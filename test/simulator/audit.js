// Holds the room, and each replica, against the model.
import assert from "node:assert/strict";
import { CHUNKS, DOOR_Y, TYPES } from "./game.js";
import { cellsOf, parentOf, permitted, readable, scoresBy, teamOf } from "./model.js";
import { auditRider } from "./riders.js";

const FLY = { radius: 0.4, height: 1, fly: true };
/** Half of a position's step on the wire. */
export const ROUNDING = 1 / 128 + 1e-9;

const entitiesOf = (room) => new Map(TYPES.flatMap((type) => room.all(type)).map((entity) => [entity.born, entity]));
const bytesOf = (cells) => Buffer.from(cells.buffer, cells.byteOffset, cells.byteLength);

function same(actual, expected, describe) {
  if (actual === expected || JSON.stringify(actual) === JSON.stringify(expected)) return;
  assert.fail(`${describe()} is ${JSON.stringify(actual)}, and should be ${JSON.stringify(expected)}`);
}

/** The durable fields that everyone sees. */
export function auditPublic(entity, thing, where) {
  const name = (field) => () => `${where}: ${field} of ${thing.type} ${thing.born}`;
  for (const field of ["type", "stamp", "hidden", "label", "cargo", "load", "shut"])
    same(entity[field], thing[field], name(field));
  if ("bag" in entity) same([...entity.bag], thing.bag, name("bag"));
  same(entity.ownerId, thing.owner, name("ownerId"));
  if (thing.at) same([entity.x, entity.z], thing.at, name("the place"));
}

function auditEntity(entity, state, fields, where) {
  const thing = state.things[entity.born];
  assert(thing, `${where}: ${entity.type} ${entity.born} should be gone`);
  auditPublic(entity, thing, where);
  same(entity.team, teamOf(state, thing), () => `${where}: the team of ${thing.born}`);
  for (const field of ["purse", "plan", "mind"]) {
    const expected = fields(thing).includes(field) ? thing[field] : undefined;
    same(entity[field], expected, () => `${where}: ${field} of ${thing.born}`);
  }
  const stash = fields(thing).includes("stash") && "bag" in entity ? thing.stash : undefined;
  same(entity.stash && [...entity.stash], stash, () => `${where}: stash of ${thing.born}`);
}

/** A query by an index that is being built finishes it, so a boot leaves those for the end. */
export function auditTable({ tables: { score } }, state, by) {
  const rows = score.list({ by }).map(([key, { points, serial }]) => [key, { points, serial }]);
  same(rows, scoresBy(state, by), () => `DT3: the table by ${by ?? "key"}`);
}

export function auditAttachments(room, state) {
  const riders = Object.values(state.things).filter((thing) => parentOf(state, thing));
  const entities = riders.length > 0 && entitiesOf(room);
  for (const { born, parent, offset } of riders) {
    auditRider(entities.get(born), entities.get(parent), offset, () => `in the room, entity ${born}`);
  }
}

/** Of a room, or of a replay with all fields. */
export function auditThings(room, state, where) {
  const entities = entitiesOf(room);
  for (const entity of entities.values()) auditEntity(entity, state, () => ["purse", "plan", "mind", "stash"], where);
  same(entities.size, Object.keys(state.things).length, () => `${where}: the number of entities`);
}

/** All that is durable but the cells, which are left for the clients to ask for so that the audit loads no chunk. */
export function auditRoom(room, state) {
  const entities = entitiesOf(room);
  auditThings(room, state, "ST1");
  auditTable(room, state);
  auditAttachments(room, state);
  const borns = (list) => list.map(({ born }) => born).sort();
  const nearby = [...entities.values()].filter(({ x, y, z }) => Math.hypot(x - 0.1, y - 8, z) <= 12);
  same(borns(room.near([0.1, 8, 0], 12)), borns(nearby), () => "DS1: what is near");
  const owned = Object.values(state.things).filter(({ owner }) => owner === "ann");
  same(borns(room.owned("ann")), borns(owned), () => "ST1: what ann owns");
  const seated = room.players.map(({ id, team, avatar }) => [id, team, avatar?.born]);
  const expected = Object.entries(state.seats).map(([id, { team, hero }]) => [id, team, hero]);
  same(seated.sort(), expected.sort(), () => "ST1: the list of seats");
}

export function auditCells(world, state, needs, where) {
  const names = world.materials.map(({ name }) => name);
  for (const [cx, , cz] of CHUNKS) {
    const cells = world.chunk(cx, 0, cz);
    assert(cells || !needs(cx, cz), `VX10: ${where} lacks chunk ${cx},${cz}`);
    const right = !cells || bytesOf(cells).equals(bytesOf(cellsOf(state, cx, cz, names)));
    assert(right, `VX10: ${where} has the wrong cells in chunk ${cx},${cz}`);
  }
}

/** `doors` are those that the world's owner knows of, and `sites` the cells where a door has ever been. */
function auditWorld(world, state, { doors, sites, needs }, where) {
  auditCells(world, state, needs, where);
  for (const [x, z] of sites) {
    if (world.chunkState(x, DOOR_Y, z) === "loading") continue;
    const shut = doors.some((door) => door.shut && door.x === x + 0.5 && door.z === z + 0.5);
    same(world.verdict(FLY, x, DOOR_Y, z), shut ? "dynamic" : "passable", () => `VX4: for ${where}, cell ${x},${z}`);
  }
}

export function auditRoomWorld(room, state, sites) {
  auditWorld(room.world, state, { doors: room.all("door"), sites, needs: () => true }, "the room");
}

/** RP10. The model does not follow volatile motion, so positions, and only they, are taken from the room. */
export function auditReplica(client, room, state, options, sites) {
  const { playerId } = client;
  const where = `RP10: for ${playerId}`;
  const seat = state.seats[playerId];
  assert(seat, `${where}, there is no seat`);
  const [real, copies] = [entitiesOf(room), entitiesOf(client)];
  const anchor = real.get(seat.follows) ?? real.get(seat.hero);
  const [x, z] = seat.gaze ?? [anchor.x, anchor.z];
  const { radius = Infinity, margin = 0 } = options.interest ?? {};
  for (const entity of copies.values()) auditEntity(entity, state, (thing) => readable(state, thing, playerId), where);
  for (const thing of Object.values(state.things)) {
    const [truth, copy] = [real.get(thing.born), copies.get(thing.born)];
    const distance = thing.type === "card" || thing.owner === playerId ? 0 : Math.hypot(truth.x - x, truth.z - z);
    const allowed = permitted(thing, playerId, options);
    const reach = radius + margin + (thing.shut ? Math.SQRT1_2 : 0) + 1e-9;
    if (copy) assert(allowed && distance <= reach, `${where}, ${thing.type} ${thing.born} should be out of sight`);
    else assert(!allowed || distance > radius - 1e-9, `${where}, ${thing.type} ${thing.born} is missing`);
    if (copy) auditCopy(copy, truth, where);
    if (copy && thing.type !== "card") auditPose(client.pose(copy), truth, thing, where);
  }
  same(client.avatar?.born, seat.hero, () => `${where}, the avatar`);
  same(TYPES.flatMap((type) => client.all(type)).length, copies.size, () => `${where}, the number of entities`);
  const gap = (at, chunk) => Math.max(chunk * 16 - at, 0, at - chunk * 16 - 16);
  const needs = (cx, cz) => Math.hypot(gap(x, cx), gap(z, cz)) < 16;
  auditWorld(client.world, state, { doors: client.all("door"), sites, needs }, playerId);
}

function auditPose({ x, z }, truth, { type, born }, where) {
  assert(
    Math.hypot(x - truth.x, z - truth.z) < 0.05,
    `${where}, ${type} ${born} is drawn at ${x},${z} and not ${truth.x},${truth.z}`,
  );
}

function auditCopy(copy, truth, where) {
  for (const field of ["id", "generation", "uuid", "fuel"]) {
    same(copy[field], truth[field], () => `${where}, ${field} of ${truth.born}`);
  }
  same(copy.cart, truth.cart, () => `${where}, the cart of ${truth.born}`);
  const off = truth.type !== "card" && Math.max(Math.abs(copy.x - truth.x), Math.abs(copy.z - truth.z)) > ROUNDING;
  assert(!off, `${where}, ${truth.type} ${truth.born} is at ${copy.x},${copy.z} and not ${truth.x},${truth.z}`);
}

/** Of those that a client sends. */
export function auditCommands(commands) {
  for (const [, , args] of commands) {
    const isGuess = (value) => value?.id < 0;
    assert(!Object.values(args.unpack() ?? {}).some(isGuess), "PR1: a guessed id was sent to the room");
  }
}
