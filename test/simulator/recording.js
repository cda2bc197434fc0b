// Holds the room's own history, and the replays that it makes of it, against the model (HI1, HI2).
import assert from "node:assert/strict";
import { openReplay } from "../../src/replay/index.ts";
import { Segments } from "../../src/room/persistence/history/segments.ts";
import { Store } from "../../src/storage/store.ts";
import { auditCells, auditThings, ROUNDING } from "./audit.js";
import { game, SECRETS } from "./game.js";

/** The causes of the operations that no call asks for. */
const CAUSES = {
  ...{ create: "hook onCreate", goodbye: "hook onClose", join: "hook onJoin", leave: "hook onLeave" },
  ...{ disconnect: "hook onDisconnect", reconnect: "hook onReconnect", knock: "hook onTick" },
  ...{ ring: "timer ring", report: "task errand" },
};

const moversOf = (room) => ["hero", "crate"].flatMap((type) => room.all(type));

/** A third of the seeds keep history. Half of those keep motion, and some have so little space that they lose their past. */
export function historyOf(seed) {
  if (seed % 3 !== 1) return undefined;
  return { motion: seed % 2 === 0, maxBytes: seed % 15 === 1 ? 16_384 : 1 << 28 };
}

export class Recording {
  /** Where everything was, by time: what a checkpoint has made safe, and what a crash could still take. */
  #lasting = new Map();
  #unsafe = new Map();
  #boot;
  #tick;
  #mayHaveForgotten;
  #run;

  constructor(run) {
    this.#run = run;
    this.#mayHaveForgotten = run.options.history.maxBytes < 1 << 28;
  }

  /** Waits in an empty room for longer than history is kept. */
  async outlive(ms) {
    const { object, faults } = this.#run;
    this.#mayHaveForgotten = true;
    await this.#run.pass(ms);
    if (faults.state === "absent") return;
    const segments = new Segments(new Store(object.sql).history);
    segments.open();
    assert.equal(segments.bytes, 0, "HI1: an empty room has kept history that has expired");
    faults.reached.add("forgotten history");
  }

  /** After each turn that the room has lived through. */
  turned({ room, phase }) {
    const boot = `${room.instance}:${room.epoch}`;
    const atMs = Math.floor(room.now);
    if (boot !== this.#boot) this.#unsafe.clear();
    // What a boot moves, such as a rider that was stored apart from its mount, belongs to its first tick.
    const hasTicked = boot === this.#boot && room.tick !== this.#tick;
    [this.#boot, this.#tick] = [boot, room.tick];
    if (hasTicked || phase !== "parked") this.#lasting.delete(atMs);
    const places = moversOf(room).map(({ born, x, z }) => ({ born, x, z }));
    if (hasTicked) this.#unsafe.set(atMs, { instance: room.instance, places });
    if (phase !== "parked") return;
    for (const [ms, moment] of this.#unsafe) this.#lasting.set(ms, moment);
    this.#unsafe.clear();
  }

  async audit({ history }) {
    const { options, dice, faults } = this.#run;
    const times = this.#auditEntries(entriesOf(history, dice.pick([2, 1000])));
    const replay = await openReplay(game, history.replayNow({ allFields: true }));
    const isKept = (ms) => ms >= replay.startMs && ms <= replay.endMs;
    const edges = times.flatMap(({ atMs }) => [atMs - 1, atMs]).filter(isKept);
    for (const ms of Array.from({ length: Math.min(edges.length, 12) }, () => dice.pick(edges))) {
      await replay.seek(ms);
      this.#auditMoment(replay, times.findLast(({ atMs }) => atMs <= ms)?.serial ?? times[0].before);
    }
    for (const [ms, { instance, places }] of options.history.motion ? this.#lasting : []) {
      if (!isKept(ms) || instance !== this.#run.history.instance) continue;
      await replay.seek(ms);
      auditPlaces(replay, places);
      faults.reached.add("replayed motion");
    }
    this.#auditPublic(history.replayNow({}));
  }

  /** Every operation writes its number in the ledger, so the ledger's story has to be the line of those that lasted. */
  #auditEntries(entries) {
    const { history, faults } = this.#run;
    const serials = [undefined, ...history.line.map(({ operation }) => operation.serial)];
    const times = [];
    for (const { atMs, cause, changes } of entries) {
      const { before, after } = changes.find(({ type }) => type === "ledger") ?? {};
      if (!after) continue;
      const [from, to] = [serials.indexOf(before.last), serials.indexOf(after.last)];
      assert(from >= 0 && to > from, `HI1: history has operation ${after.last}, which was undone or lost`);
      assert(times.length === 0 || times.at(-1).serial === before.last, `HI1: history lacks operation ${before.last}`);
      for (const { operation } of history.line.slice(from, to)) auditCause(operation, cause, atMs);
      times.push({ atMs, before: before.last, serial: after.last });
    }
    const isWhole = times.length > 0 && times[0].before === undefined;
    assert(isWhole || this.#mayHaveForgotten, "HI1: history lacks its beginning");
    if (times.length > 0) assert.equal(times.at(-1).serial, serials.at(-1), "HI1: history lacks its end");
    faults.reached.add(isWhole ? "whole history" : "expired history");
    if (entries.some(({ cause }) => cause.name === "migrate")) faults.reached.add("recorded migration");
    return times;
  }

  #auditMoment(replay, serial) {
    const where = `HI2: at ${replay.now}`;
    assert.equal(replay.first("ledger")?.last, serial, `${where}, the replay is at the wrong operation`);
    if (serial === undefined) return;
    const { state } = this.#run.history.entries.get(serial);
    auditThings(replay, state, where);
    auditCells(replay.world, state, () => false, where);
  }

  #auditPublic(bytes) {
    const { history, options } = this.#run;
    for (const [found, place, serial] of Buffer.from(bytes).toString("latin1").matchAll(SECRETS)) {
      const { operation, state } = history.entries.get(Number(serial));
      const { type } = state.things[operation.target ?? serial];
      const isGuarded = options.guarded && (type === "crate" || type === "card");
      assert(place === "label" && !isGuarded, `HI2: a replay for players has ${found}`);
    }
  }
}

function entriesOf(history, limit) {
  const pages = [history.page({}, 0, limit)];
  while (pages.at(-1).cursor) pages.push(history.page({}, Number(pages.at(-1).cursor), limit));
  return pages.flatMap(({ entries }) => entries);
}

function auditCause({ serial, kind, actor, ticket, atMs }, cause, recordedMs) {
  const what = `HI1: operation ${serial} (${kind}) is recorded as ${JSON.stringify(cause)} at ${recordedMs}`;
  if (CAUSES[kind]) assert.equal(`${cause.kind} ${cause.name}`, CAUSES[kind], what);
  else assert.deepEqual([cause.kind, cause.args.ticket], [actor ? "command" : "action", ticket], what);
  if (kind !== "knock") assert.equal(cause.playerId, actor, what);
  assert.equal(recordedMs, Math.floor(atMs), what);
}

function auditPlaces(replay, places) {
  const movers = new Map(moversOf(replay).map((entity) => [entity.born, entity]));
  assert.equal(movers.size, places.length, `HI2: at ${replay.now}, the replay has the wrong number of movers`);
  for (const { born, x, z } of places) {
    const shown = movers.get(born);
    const isThere = Math.max(Math.abs(shown.x - x), Math.abs(shown.z - z)) <= ROUNDING;
    assert(isThere, `HI2: at ${replay.now}, the replay has ${born} at ${shown.x},${shown.z} and not ${x},${z}`);
  }
}
