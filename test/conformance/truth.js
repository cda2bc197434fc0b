// What a player should hold, worked out from the room's own state and docs/protocol.md. No client's code has a part in it.
import { game, SIGHT } from "./game.js";

const TURN = 2 * Math.PI;
const fieldsOf = (type) => game.$.schema.entities.find(({ name }) => name === type).fields;

/** A value as the vectors write it: bytes in hex, maps as pairs, references without their type, and null for nothing. */
export function written(value) {
  if (value === undefined || value === null) return null;
  if (value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  if (value instanceof Map || Array.isArray(value)) return Array.from(value, written);
  if (typeof value !== "object") return value;
  if ("generation" in value) return { id: value.id, generation: value.generation };
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, written(member)]));
}

function rounded(spec, value) {
  if (value === undefined) return value;
  switch (spec.kind) {
    case "fixed":
      return Math.min(Math.max(Math.round(value / spec.step) * spec.step, spec.min), spec.max);
    case "angle":
      return (
        (Number(BigInt.asIntN(spec.bits, BigInt(Math.round((value / TURN) * 2 ** spec.bits)))) * TURN) / 2 ** spec.bits
      );
    case "list":
      return value.map((item) => rounded(spec.of, item));
    case "map":
      return new Map(Array.from(value, ([key, item]) => [key, rounded(spec.of, item)]));
    case "struct":
      return Object.fromEntries(spec.fields.map((field) => [field.name, rounded(field, value[field.name])]));
    case "optional":
      return rounded(spec.of, value);
    default:
      return value;
  }
}

/** An entity as the vectors write it. `read` gives a field's value, or undefined for one that is not disclosed. */
export function writtenEntity({ type, id, generation, ownerId, team }, read) {
  const sent = fieldsOf(type).filter(({ visibleTo }) => visibleTo !== "server");
  return {
    type,
    id,
    generation,
    ownerId,
    team,
    fields: Object.fromEntries(sent.map((spec) => [spec.name, written(read(spec))])),
  };
}

export function entitiesSeen(room, player) {
  const { avatar } = player;
  const isNear = ({ x = avatar.x, z = avatar.z }) => Math.hypot(x - avatar.x, z - avatar.z) <= SIGHT;
  const maySee = (entity, { visibleTo = "everyone" }) =>
    visibleTo === "everyone" ||
    entity.ownerId === player.id ||
    (visibleTo === "team" && entity.team !== null && entity.team === player.team);
  return game.$.schema.entities
    .flatMap(({ name }) => room.all(name))
    .filter((entity) => isNear(entity) && !(entity.type === "mote" && entity.mood === "shy"))
    .map((entity) =>
      writtenEntity(entity, (spec) => (maySee(entity, spec) ? rounded(spec, entity[spec.name]) : undefined)),
    )
    .sort((a, b) => a.id - b.id);
}

/** FNV-1a, with each cell's material id in place of a byte. */
export function hashOfCells(cells) {
  return cells.reduce((hash, id) => Math.imul(hash ^ id, 0x01000193), 0x811c9dc5) >>> 0;
}

/** By their coordinates, the hashes of those chunks of the game's world that a room's or a client's world knows. */
export function chunksOf(world) {
  const all = [-1, 0].flatMap((x) => [-1, 0].map((y) => [`${x},${y},0`, world.chunk(x, y, 0)]));
  return Object.fromEntries(all.flatMap(([at, cells]) => (cells ? [[at, hashOfCells(cells)]] : [])));
}
