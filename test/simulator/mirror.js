// A page that is built from a client's callbacks alone, as a renderer's meshes are. It has to equal what the client shows.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { CELLS } from "../../src/voxel/keys.ts";

/** A number that the wire rounds may become exact, or give way to the room's own, with no `change`. */
const UNSEEN = 1 / 64 + 1e-9;
/** A guess is given its key with no callback, and so is a field that refers to it. */
const KEY = ["id", "generation"];

const nameOf = ({ type, id, generation }) => `${type} ${id}:${generation}`;

function looksSame(a, b) {
  return typeof a === "number" && typeof b === "number" ? Math.abs(a - b) <= UNSEEN : isDeepStrictEqual(a, b);
}

function contentOf(block) {
  if (typeof block === "string") return block;
  const cells = new Uint16Array(CELLS);
  block.readInto(cells);
  return cells;
}

export class Mirror {
  /** By object, its fields as they were last announced. */
  #entities = new Map();
  /** By coordinates. A block never changes, so keeping it keeps its cells. */
  #blocks = new Map();
  #client;
  #types;
  #chunks;

  /** `check` runs a check inside a callback, where the client would swallow its exception. */
  constructor(client, { types, chunks }, check) {
    this.#client = client;
    this.#types = types;
    this.#chunks = chunks;
    client.on("spawn", (entity) => check(() => this.#spawned(entity)));
    client.on("change", (entity, names) => check(() => this.#changed(entity, names)));
    client.on("despawn", (entity) => check(() => this.#despawned(entity)));
    client.on("chunk", (at) => this.#blocks.set(String(at), client.world.block(...at)));
  }

  #spawned(entity) {
    if (this.#entities.has(entity)) assert.fail(`PR1: ${nameOf(entity)} was announced twice`);
    this.#entities.set(entity, { ...entity, alive: true });
  }

  #changed(entity, names) {
    const told = this.#entities.get(entity) ?? assert.fail(`PR1: ${nameOf(entity)} changed, and is not alive`);
    for (const name of names) told[name] = entity[name];
  }

  #despawned(entity) {
    if (!this.#entities.delete(entity)) assert.fail(`PR1: ${nameOf(entity)} despawned, and was not alive`);
  }

  /** Whenever no callback is waiting. */
  audit() {
    const client = this.#client;
    const shown = this.#types.flatMap((type) => client.all(type));
    for (const entity of shown) this.#auditEntity(entity);
    assert.equal(shown.length, this.#entities.size, "PR1: an entity has gone with no despawn, or is listed twice");
    for (const at of this.#chunks) {
      const [told, block] = [this.#blocks.get(String(at)) ?? "loading", client.world.block(...at)];
      if (told === block) continue;
      assert(isDeepStrictEqual(contentOf(told), contentOf(block)), `PR1: chunk ${at} has changed with no callback`);
      this.#blocks.set(String(at), block);
    }
  }

  #auditEntity(entity) {
    const told = this.#entities.get(entity) ?? assert.fail(`PR1: ${nameOf(entity)} is shown, and had no spawn`);
    if (this.#client.get(entity) !== entity) assert.fail(`PR1: the key of ${nameOf(entity)} does not find it`);
    for (const name in told) if (told[name] !== entity[name]) auditField(entity, told, name);
    for (const name in entity) if (!(name in told)) auditField(entity, told, name);
  }
}

function auditField(entity, told, name) {
  if (KEY.includes(name) || looksSame(told[name], entity[name])) return;
  if (name === "yaw" && looksSame(Math.asin(Math.sin((told.yaw - entity.yaw) / 2)) * 2, 0)) return;
  if (told[name]?.id < 0 && entity[name]?.id >= 0) return void Object.assign(told, { [name]: entity[name] });
  assert.fail(`PR1: ${name} of ${nameOf(entity)} has changed with no callback`);
}
