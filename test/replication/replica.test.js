// A real replica, fed frames that are built by hand.
import { defineGame, t } from "edgeroom";
import { expect, test } from "vitest";
import { ByteWriter } from "../../src/base/bytes.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { Replica } from "../../src/client/replica/replica.ts";
import { decodeFrame, encodeFrame } from "../../src/protocol/wire-1/frames.ts";

const { schema, materials } = defineGame({ name: "orbs", entities: { orb: { hp: t.int(), lit: t.bool() } } }).$;
const limits = { messageBytes: 1, messagesPerSecond: 1, messageBurst: 1, unansweredCommands: 1 };
const welcome = { instance: "a", client: 1, schema, fingerprint: 1, tickRate: 20, limits, held: new Uint8Array() };

// Each is a list of varints, as docs/protocol.md lays them out. Small numbers zigzag to their doubles.
const spawn = (generation, hp, id = 42) => [0, id, generation * 4 + 2, 0, 3, 0b11, hp * 2, 0];
const delta = (generation, back, by = 1, mask = 1) => [0, 42, generation * 4 + 1, back, mask, by * 2];
const destroy = (generation, reason = 0) => [1, 42, generation, reason];

/** A replica that holds { epoch 12, id 42, generation 8, version 3 } with 10 hp, or with `empty` nothing. */
function holding({ empty = false } = {}) {
  const story = { resyncs: 0, lines: [] };
  const replica = new Replica(schema, materials, {
    applied: () => replica.announcer.flush(),
    resync: () => story.resyncs++,
    drawnTick: () => 0,
  });
  let socket = replica.connect();
  const send = (tick, numbers, { nowMs = 0, on = socket, ...parts } = {}) => {
    const writer = new ByteWriter();
    for (const number of numbers) writer.varint(number);
    const frame = { kind: "changes", epoch: 12, tick, number: replica.frame + 1, records: writer.finish(), ...parts };
    replica.receive(decodeFrame(new Uint8Array(encodeFrame(frame))), on, nowMs);
  };
  const snapshot = (tick, numbers, parts) => send(tick, numbers, { kind: "snapshot", notes: { welcome }, ...parts });
  snapshot(3, empty ? [0] : spawn(8, 10));
  replica.announcer.on("spawn", (orb) => story.lines.push(`spawn g${orb.generation}`));
  replica.announcer.on("despawn", (orb, reason) => story.lines.push(`${reason} g${orb.generation}`));
  const reconnect = () => {
    socket = replica.connect();
  };
  const orb = () => replica.entities.at(42)?.object;
  const state = () => ({ hp: orb()?.hp, resyncs: story.resyncs, ...replica.rejected });
  return { replica, send, snapshot, reconnect, orb, state, lines: story.lines };
}

test.each([
  ["(12, 42, g7, v9) is dropped for its generation", 12, 7, 9, 3, { hp: 10, resyncs: 0, generation: 1 }],
  ["(12, 42, g8, v2) is stale", 12, 8, 2, 1, { hp: 10, resyncs: 0, stale: 1 }],
  ["(12, 42, g8, v3) is stale", 12, 8, 3, 2, { hp: 10, resyncs: 0, stale: 1 }],
  ["(11, 42, g8, v4) is of an old epoch", 11, 8, 4, 3, { hp: 10, resyncs: 0, old_epoch: 1 }],
  ["(12, 42, g8, v4, baseline 3) applies", 12, 8, 4, 3, { hp: 11, resyncs: 0 }],
  ["(12, 42, g8, v4, baseline 2) asks for a resync", 12, 8, 4, 2, { hp: 10, resyncs: 1, baseline: 1 }],
])("RP4: %s", (_name, epoch, generation, version, baseline, outcome) => {
  const { send, state } = holding();
  send(version, delta(generation, version - baseline), { epoch });
  expect(state()).toEqual(outcome);
});

test("RP4: a destroy leaves a tombstone, after which a repeated spawn does nothing", () => {
  const { send, state, lines } = holding();
  send(5, destroy(8));
  send(6, spawn(8, 10));
  expect(lines).toEqual(["destroyed g8"]);
  expect(state()).toEqual({ resyncs: 0, tombstone: 1 });
});

test("RP4: a spawn of g9 while g8 lives despawns g8 first, for good", () => {
  const { send, lines, state } = holding();
  send(5, spawn(9, 1));
  send(6, destroy(9, 1));
  send(7, spawn(8, 10));
  expect(lines).toEqual(["destroyed g8", "spawn g9", "out_of_range g9"]);
  expect(state()).toEqual({ resyncs: 0, tombstone: 1 });
});

test("RP4: destroy before update", () => {
  const { send, state, replica } = holding();
  send(5, destroy(8));
  send(4, delta(8, 1));
  replica.expire(1e9);
  expect(state()).toEqual({ resyncs: 0, tombstone: 1 });
});

test("RP4: update before spawn waits, and then applies", () => {
  const { send, state, replica } = holding({ empty: true });
  send(6, delta(8, 1, 2));
  send(5, delta(8, 1));
  expect(state()).toEqual({ resyncs: 0, unknown_entity: 2 });
  send(4, spawn(8, 10));
  replica.expire(1e9);
  expect(state()).toEqual({ hp: 13, resyncs: 0, unknown_entity: 2 });
});

test("RP4: duplicate", () => {
  const { send, state } = holding();
  send(4, delta(8, 1), { number: 2 });
  send(4, delta(8, 1), { number: 2 });
  expect(state()).toEqual({ hp: 11, resyncs: 0, duplicate: 1 });
});

test("RP4: stale snapshot after a reconnect", () => {
  const { snapshot, reconnect, state } = holding();
  reconnect();
  snapshot(9, spawn(8, 20), { number: 2 });
  snapshot(5, spawn(8, 1), { on: 1, number: 7 });
  snapshot(5, spawn(8, 1), { number: 1 });
  snapshot(5, spawn(8, 1), { epoch: 11 });
  expect(state()).toEqual({ hp: 20, resyncs: 0, old_connection: 1, stale_snapshot: 1, old_epoch: 1 });
});

test("RP4: restart, where ticks go back and the object stays the same", () => {
  const { send, snapshot, reconnect, state, orb } = holding();
  const before = orb();
  send(50, delta(8, 47));
  reconnect();
  snapshot(2, spawn(8, 7), { epoch: 13 });
  send(51, delta(8, 49));
  send(3, delta(8, 1), { epoch: 13 });
  expect(orb()).toBe(before);
  expect(state()).toEqual({ hp: 8, resyncs: 0, old_epoch: 1 });
});

test("RP4: generation wrap, where a low generation never follows the highest", () => {
  const { send, state, lines } = holding();
  send(4, spawn(2 ** 32 - 1, 1));
  send(5, spawn(1, 2));
  send(6, destroy(2 ** 32 - 1));
  send(7, spawn(1, 2));
  expect(lines).toEqual(["destroyed g8", "spawn g4294967295", "destroyed g4294967295"]);
  expect(state()).toEqual({ resyncs: 0, generation: 1, tombstone: 1 });
});

test("RP3: of several faults in one packet, the first in the order is the one counted", () => {
  const noSuchField = 0b1000;
  const outcomes = [
    [2, 7, { epoch: 11, on: 0 }],
    [2, 7, { epoch: 11, notes: { welcome: { ...welcome, instance: "b" } } }],
    [2, 7, { epoch: 11 }],
    [2, 7],
    [2, 8],
    [4, 8],
    [5, 8],
  ].map(([tick, generation, parts]) => {
    const { send, replica } = holding();
    send(tick, delta(generation, 2, 1, noSuchField), parts);
    return Object.keys(replica.rejected).join();
  });
  expect(outcomes).toEqual([
    "old_connection",
    "other_instance",
    "old_epoch",
    "generation",
    "stale",
    "baseline",
    "schema",
  ]);
});

test.each([
  ["a spawn that lacks a field", [0, 0, 6, 0, 2, 1, 2]],
  [
    "an overlay of a million cells a side",
    [0, 0, 6, 0, 24, 7, 2, 0, 1, 0, 0, 0, 1, 0, 1, 3, 0, 0, 0, 3, 2e6, 2e6, 2e6],
  ],
  ["a spawn of an unknown type", [0, 0, 6, 9, 3, 3, 2, 0]],
  ["a difference that takes a bool past true", [0, 0, 6, 0, 3, 3, 2, 0, 41, 32, 2, 4]],
])("RP3, RP9: %s makes no entity, and nothing else in its frame applies", (_name, [, ...record]) => {
  const { send, state, lines } = holding();
  send(4, [...destroy(8), ...record]);
  expect(lines).toEqual([]);
  expect(state()).toEqual({ hp: 10, resyncs: 1, schema: 1 });
});

test("RP5: deltas for an unknown entity bring one resync, and no entity", () => {
  const { send, state, replica } = holding({ empty: true });
  send(4, delta(8, 1));
  send(5, delta(8, 1), { nowMs: 500 });
  replica.expire(LIMITS.earlyMs - 1);
  expect(state().resyncs).toBe(0);
  replica.expire(LIMITS.earlyMs);
  send(6, delta(8, 1), { nowMs: 2000 });
  replica.expire(1e9);
  expect(state()).toEqual({ resyncs: 1, unknown_entity: 2, expired: 2 });
});

test("RP5: a delta that waits for an entity which is then destroyed needs no resync", () => {
  const { send, state, replica } = holding({ empty: true });
  send(4, delta(8, 1));
  send(5, destroy(8));
  replica.expire(1e9);
  expect(state()).toEqual({ resyncs: 0, unknown_entity: 1, tombstone: 1 });
});

test("RP5: early frames wait for their turn, each aged from its own arrival", () => {
  const { send, state, replica } = holding();
  send(5, delta(8, 1), { number: 3 });
  send(7, delta(8, 1), { number: 5, nowMs: 800 });
  send(4, delta(8, 1), { number: 2, nowMs: 900 });
  replica.expire(1500);
  send(6, delta(8, 1), { number: 4, nowMs: 1600 });
  expect(state()).toEqual({ hp: 14, resyncs: 0 });
});

test("RP5: on overflow one resync is asked for, and its snapshot mends the replica", () => {
  const { send, snapshot, state } = holding();
  for (let number = 3; number < 3 + 2 * (LIMITS.earlyPackets + 1); number++) send(number + 2, delta(8, 1), { number });
  snapshot(500, spawn(8, 30), { number: 200 });
  send(501, delta(8, 1));
  expect(state()).toEqual({ hp: 31, resyncs: 1, overflow: 2 });
});
