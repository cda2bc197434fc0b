import { describe, expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../../src/base/limits.ts";
import { until } from "../harness.js";
import { relayTo } from "./bare-client.js";
import { notesOf, useStage } from "./stage.js";

const stage = useStage();
const MiB = 1024 * 1024;
const heroOf = (client, name) => client.all("hero").find((hero) => hero.name === name);

describe.concurrent("a room that is awake on workerd", () => {
  test("RP10 VX10 two clients see each other move and build", async () => {
    const room = stage.room("pair");
    const [ann, bob] = [await room.join("Ann"), await room.join("Bob")];
    ann.setInput({ dx: 1 });
    bob.setInput({ dx: -1 });
    await until(() => heroOf(bob, "Ann").x > 1 && heroOf(ann, "Bob")?.x < -1);
    for (const client of [ann, bob]) client.setInput({ dx: 0 });
    await Promise.all([ann.call("build", { x: 1, z: 1 }), bob.call("build", { x: 2, z: 2 })]);
    await until(() => bob.world.get(1, 0, 1)?.name === "brick" && ann.world.get(2, 0, 2)?.name === "brick");
    await until(() => ["Ann", "Bob"].every((name) => heroOf(ann, name).x === heroOf(bob, name).x));
    expect([ann.stats.rejected, bob.stats.rejected]).toEqual([{}, {}]);
  });

  test("ST3 1,000 moving entities write at most a row a second, by the billed count", async () => {
    const room = stage.room("swarm");
    const ann = await room.join("Ann", { settings: { motes: 1000, moving: true } });
    const moved = new Set();
    ann.on("change", (entity) => moved.add(entity));
    await until(() => moved.size >= 1000);
    // The first checkpoint also stores the join: its seat, its avatar and the chunks around it.
    const joined = await room.probe();
    const before = await until(async () => {
      const probe = await room.probe();
      return probe.rows >= joined.rows + 5 && probe;
    });
    expect(before.rows - joined.rows).toBeLessThanOrEqual(10);
    await until(() => Date.now() >= before.nowMs + 11_000);
    const after = await room.probe();
    const rows = after.rows - before.rows;
    expect(rows, "checkpoints are counted").toBeGreaterThan(0);
    expect(rows).toBeLessThanOrEqual((after.nowMs - before.nowMs) / 1000);
    await ann.leave();
  });

  test("FL4 a megabyte of entities reaches a client over 40 kB/s in one snapshot, and its command is answered", async () => {
    const room = stage.room("crowded");
    await room.stub("create", {});
    await room.act("litter", { count: 20_000 });
    const relay = await relayTo(stage.server.url, 40_000);
    const ann = await room.join("Ann", {}, relay.origin);
    expect(ann.all("note")).toHaveLength(20_000);
    expect(await ann.call("note", { text: "in" })).toBe(20_001);
    expect(ann.stats).toMatchObject({ snapshots: 1, rejected: {} });
    expect(ann.stats.bytesIn).toBeGreaterThan(MiB);
    expect((await room.status()).rejected).toEqual({});
    await ann.leave();
  });

  test("FL5 a flood of path searches is spread over ticks, and a bystander is answered before it ends", async () => {
    const room = stage.room("flooded");
    const [ann, bob] = [await room.join("Ann"), await room.join("Bob")];
    const flood = Array.from({ length: DEFAULT_LIMITS.unansweredCommands }, () => ann.call("search"));
    const bystanders = await bob.call("search");
    const ticks = await Promise.all(flood);
    expect(ticks, "in order").toEqual(ticks.toSorted((a, b) => a - b));
    expect(new Set(ticks).size).toBeGreaterThan(10);
    expect(bystanders).toBeLessThan(ticks.at(-1));
    const logged = await until(() => room.logged("limit").find(({ limit }) => limit === "tickWork"));
    expect(logged.level).toBe("warn");
  });

  test("FL1 a client that stops reading is sent a bounded amount, delays nobody, and is closed with too_slow", async () => {
    const room = stage.room("stalled");
    const ann = await room.join("Ann");
    let noiseBytes = 0;
    ann.onEvent("noise", ({ bytes }) => {
      noiseBytes += bytes.length;
    });
    const relay = await relayTo(stage.server.url);
    const slow = await room.seat("Sid", relay.origin);
    slow.acknowledges = false;
    relay.stall();
    // Ann is answered all the while, and is sent many times what the room will queue for Sid.
    for (let round = 0; noiseBytes < 4 * MiB; round++) {
      await room.act("noise", { size: 100_000 });
      await ann.call("note", { text: `round ${round}` });
    }
    await until(() => notesOf(ann).includes("Sid dropped"));
    expect((await room.status()).rejected).toEqual({ too_slow: 1 });
    relay.restore();
    expect((await slow.closed).error.code).toBe("too_slow");
    expect(slow.bytesIn).toBeLessThan(DEFAULT_LIMITS.unacknowledgedBytes + 110_000);
    expect(ann.stats.snapshots).toBe(1);
  });

  test("FL1 a client that acknowledges frames without reading them is closed too", async () => {
    const room = stage.room("pretender");
    const relay = await relayTo(stage.server.url);
    const pretender = await room.seat("Pat", relay.origin);
    pretender.acknowledges = false;
    relay.stall();
    // The kernel's buffers hold several megabytes before workerd queues any.
    for (let round = 0; round < 200 && !(await room.status()).rejected.too_slow; round++) {
      await room.act("noise", { size: 400_000 });
      const { sends, queuedBytes } = await room.probe();
      expect(queuedBytes).toBeLessThan(3 * MiB);
      pretender.update({ frame: sends });
    }
    expect((await room.status()).rejected).toEqual({ too_slow: 1 });
    relay.cut();
  });

  const flood = (client) => Array.from({ length: 3000 }, () => client.update());
  const sending = (data) => (client) => client.socket.send(data);
  test.each([
    ["noise", "bad_message", sending(Uint8Array.of(0xc1, 0xff, 0))],
    ["nothing", "bad_message", sending(new Uint8Array(0))],
    ["text", "bad_message", sending("hello")],
    ["extension", "bad_message", sending(Uint8Array.of(0x92, 2, 0xd4, 0x72, 0x40))],
    ["nesting", "bad_message", sending(new Uint8Array(60_000).fill(0x91))],
    ["unsent-frame", "bad_message", (client) => client.update({ frame: 1e6 })],
    ["one-byte-over", "too_large", sending(new Uint8Array(DEFAULT_LIMITS.messageBytes + 1))],
    ["megabytes", "too_large", sending(new Uint8Array(4 * MiB))],
    ["flood", "rate_limited", flood],
  ])("FL3 a message of the kind %s closes its sender with %s, and nobody else", async (kind, code, misbehave) => {
    const room = stage.room(`bad-${kind}`);
    const [ann, bad] = [await room.join("Ann"), await room.seat("Mal")];
    misbehave(bad);
    expect((await bad.closed).error.code).toBe(code);
    await ann.call("note", { text: "still here" });
    expect(notesOf(ann).slice(0, 1)).toEqual(["Mal dropped"]);
    expect([ann.epoch, ann.stats.snapshots, (await room.status()).rejected]).toEqual([1, 1, { [code]: 1 }]);
  });

  test("FL3 a socket that sends noise for a hello, or nothing, is closed and makes no room", async () => {
    const room = stage.room("no-hello");
    const [noisy, mute] = [await room.connect(), await room.connect()];
    noisy.socket.send(Uint8Array.of(0xc1));
    expect([(await noisy.closed).error.code, (await mute.closed).error.code]).toEqual(["bad_message", "timed_out"]);
    await expect(room.status()).rejects.toMatchObject({ code: "not_found" });
  });

  test("closes with a code, with none and by a cut link all finish, and a broadcast amid them arrives", async () => {
    const room = stage.room("closes");
    const relay = await relayTo(stage.server.url);
    const ann = await room.join("Ann");
    const [coded, bare] = [await room.seat("Coded"), await room.seat("Bare"), await room.seat("Cut", relay.origin)];
    const broadcast = ann.call("note", { text: "to all" });
    coded.socket.close(1000);
    bare.socket.close();
    relay.cut();
    await broadcast;
    // A close that the server left unanswered would end as 1006, and unclean.
    for (const client of [coded, bare]) expect(await client.closed).toMatchObject({ code: 1000, wasClean: true });
    await until(() => notesOf(ann).length >= 4);
    expect(notesOf(ann).slice(0, 4).sort()).toEqual(["Bare dropped", "Coded dropped", "Cut dropped", "to all"]);
  });

  test("a kick's long reason is cut between characters, and the others get that tick's frame", async () => {
    const room = stage.room("kick");
    const [ann, rude] = [await room.join("Ann"), await room.seat("Rude")];
    await room.act("kick", { playerId: rude.playerId, reason: "🚪".repeat(50) });
    expect((await rude.closed).error).toMatchObject({ code: "kicked", message: "🚪".repeat(28) });
    await until(() => notesOf(ann).length === 2);
    expect(notesOf(ann)).toEqual(["kicked", "Rude left"]);
  });

  test("CM7 a task's fetch is retried under one id, and its answer comes back into the room", async () => {
    const room = stage.room("task");
    const ann = await room.join("Ann");
    await room.act("report", { text: "flaky" });
    await until(() => notesOf(ann).length === 2);
    expect(notesOf(ann)).toEqual(["flaky", "heard task/flaky"]);
    const [first] = room.reports;
    expect(room.reports).toEqual([first, { path: "task/flaky", id: first.id }]);
  });

  test("CM4 a RoomError's code survives stub.act, and any other error arrives as internal", async () => {
    const room = stage.room("errors");
    await expect(room.act("notes")).rejects.toMatchObject({ code: "not_found" });
    await room.stub("create");
    await expect(room.act("fail", { code: "no_gold" })).rejects.toMatchObject({
      code: "no_gold",
      message: "As asked.",
    });
    await expect(room.act("dance")).rejects.toMatchObject({ code: "unknown_action" });
    await expect(room.act("note", { text: 1 })).rejects.toMatchObject({ code: "invalid_value" });
    const hidden = await room.act("fail", { code: "" }).catch((error) => error);
    expect([hidden.code, hidden.message.includes("secret")]).toEqual(["internal", false]);
  });

  test("HB4 a join straight after a close makes a new instance, which the freeing of the old one leaves alone", async () => {
    const room = stage.room("reopened");
    const ann = await room.join("Ann");
    await ann.call("note", { text: "old" });
    await room.act("close");
    const bob = await until(() => room.join("Bob").catch(({ code }) => void expect(code).toBe("room_closed")));
    await bob.call("note", { text: "new" });
    await room.abort();
    await until(() => bob.stats.snapshots === 2);
    expect([ann.status, notesOf(bob)[0]]).toEqual(["closed", "new"]);
  });
});
