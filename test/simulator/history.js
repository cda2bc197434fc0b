// Which operations have lasted. A crash may take the newest, but never one that anybody outside the room has seen (ST1).
import assert from "node:assert/strict";
import { auditAttachments, auditRoom } from "./audit.js";
import { FATE, GRIP, SECRETS, TYPES } from "./game.js";
import { apply, EMPTY, permitted, readable } from "./model.js";
import { viewpointOf } from "./rules.js";

export class History {
  /** What has gone wrong. Checks run inside handlers and callbacks, where the product would swallow an exception. */
  failures = [];
  /** Every operation that was done, lasting or not, by serial number: `{ operation, state, instance, lost, seen }`. */
  entries = new Map();
  /** The entries that the newest boot found, and those that it has added. */
  line = [];
  /** Each entity that a client has seen, by its key. */
  keys = new Map();
  /** The entry that each boot has got to, since a fenced one goes on for a while. */
  #heads = new Map();
  #newestBoot;
  #serial = 0;
  #taskIds = new Map();
  #options;
  #isStopped;

  /** While `isStopped()`, the room's code runs on only because JavaScript cannot be halted, and nothing it does counts. */
  constructor(options, isStopped) {
    this.#options = options;
    this.#isStopped = isStopped;
  }

  get state() {
    return this.line.at(-1)?.state ?? EMPTY;
  }

  get instance() {
    return this.line[0]?.instance;
  }

  nextSerial() {
    return ++this.#serial;
  }

  check(run) {
    try {
      run();
    } catch (error) {
      this.failures.push(error);
    }
  }

  record(room, after, operation) {
    if (this.#isStopped()) return;
    this.check(() => {
      const boot = bootOf(room);
      assert.equal(
        after,
        this.#heads.get(boot)?.operation.serial ?? 0,
        "CM4: an operation that threw has left a trace",
      );
      const state = apply(this.entries.get(after)?.state ?? EMPTY, operation, this.#options);
      const entry = { operation, state, instance: room.instance, lost: boot !== this.#newestBoot, seen: false };
      this.entries.set(operation.serial, entry);
      this.#heads.set(boot, entry);
      if (!entry.lost) this.line.push(entry);
    });
  }

  /** The room has to be just as it was after some operation, and what came after that one is lost. */
  boot(room) {
    this.check(() => {
      const head = this.entries.get(room.first("ledger").last);
      assert(room.epoch === 1 || !this.#heads.has(bootOf(room)), "EP1: an epoch was taken twice");
      if (room.instance === this.instance) this.#rewindTo(head);
      else this.#beginAt(head);
      this.#newestBoot = bootOf(room);
      this.#heads.set(this.#newestBoot, head);
      if (!this.#isStopped()) this.#auditBooted(room, head.state);
    });
  }

  /** The room may be stopped at one of the audit's own reads. */
  #auditBooted(room, state) {
    try {
      auditRoom(room, state);
    } catch (error) {
      if (!error.injected) throw error;
    }
  }

  /** After each turn that has left the room in memory. */
  turned(room) {
    if (!this.#isStopped()) this.check(() => auditAttachments(room, this.#heads.get(bootOf(room))?.state ?? EMPTY));
  }

  #rewindTo(head) {
    assert(head && !head.lost, "ST1: the room woke with an operation that was undone");
    for (const entry of this.line.splice(this.line.indexOf(head) + 1)) {
      assert(!entry.seen, `ST1: operation ${entry.operation.serial} (${entry.operation.kind}) was seen, and then lost`);
      entry.lost = true;
    }
  }

  #beginAt(head) {
    assert(this.unused || this.finished, "HB4: a room was replaced before it had closed");
    head.lost = false;
    this.line = [head];
  }

  /** Whether there is no room, or only one that may be erased (MM2). */
  get unused() {
    return this.line.length <= 1;
  }

  get finished() {
    const { told, seats, tasks } = this.state;
    return Boolean(told) && Object.keys({ ...seats, ...tasks }).length === 0;
  }

  /** Somebody outside the room knows of this operation, so it has to last. */
  witness(serial) {
    const entry = this.entries.get(serial);
    assert(entry && !entry.lost, `ST1: operation ${serial} was seen, though it was undone or lost`);
    entry.seen = true;
    return entry;
  }

  taskRan(source, id) {
    this.check(() => {
      this.witness(source);
      assert.equal(id, this.#taskIds.get(source) ?? id, "CM7: a task's id changed");
      this.#taskIds.set(source, id);
    });
  }

  /** Every secret in a frame has to be this player's to know at the moment when it is sent (DS2, DS3). */
  searchFrame(bytes, playerId, room) {
    const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    for (const [found, place, serial] of text.matchAll(SECRETS)) {
      const { state } = place === "word" ? this.entries.get(Number(serial)) : this.#heads.get(bootOf(room));
      const holds = (thing) =>
        (place === "stash" ? thing.stash.some(([, text]) => text === found) : thing[place] === found) &&
        permitted(thing, playerId, this.#options) &&
        readable(state, thing, playerId).includes(place);
      const allowed = place === "word" ? state.heard.includes(playerId) : Object.values(state.things).some(holds);
      assert(allowed, `DS2: ${playerId} was sent ${found}`);
    }
  }

  /** A frame's exact numbers are of entities in this player's sight, and of fields that the player may read (DS2). */
  searchOwn([, ofAvatar, others = []], playerId, room) {
    assert(!ofAvatar.includes(FATE), `DS2: ${playerId} was sent a server's field among the avatar's numbers`);
    for (const [id, generation, exact] of others) {
      const entity = TYPES.map((type) => room.get({ type, id, generation })).find(Boolean);
      const thing = this.#heads.get(bootOf(room)).state.things[entity?.born];
      const inSight = thing && this.#maySee(playerId, thing, [entity.x, entity.z], viewpointOf(room, playerId));
      assert(inSight, `DS2: ${playerId} was sent the numbers of ${id}:${generation}, which is out of sight`);
      const leaks = exact.includes(FATE) || (exact.includes(GRIP) && thing.owner !== playerId);
      assert(!leaks, `DS2: ${playerId} was sent a private number of ${thing.born}`);
    }
  }

  /** A result has the key of what its operation spawned, only if the caller could see that then (DS2). */
  searchSpawned([, , serial, keys], playerId) {
    const { operation, state } = this.entries.get(serial);
    const thing = state.things[serial];
    const { x, z, viewedFrom } = operation;
    const inSight = thing && this.#maySee(playerId, thing, [x + 0.5, z + 0.5], viewedFrom);
    assert(inSight && keys.length === 1, `DS2: ${playerId} was sent ${keys} as spawned by operation ${serial}`);
  }

  #maySee(playerId, thing, [x, z], from) {
    if (!permitted(thing, playerId, this.#options)) return false;
    if (thing.type === "card" || thing.owner === playerId || !from) return true;
    const { radius = Infinity, margin = 0 } = this.#options.interest ?? {};
    return Math.hypot(x - from[0], z - from[1]) <= radius + margin + 1e-9;
  }
}

const bootOf = ({ instance, epoch }) => `${instance}:${epoch}`;
