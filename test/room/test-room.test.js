import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { t } from "edgeroom";
import { expect, onTestFinished, test } from "vitest";
import { coinRoom, dump, failNext, heard, thrown } from "./coin-room.js";

test("a link's bandwidth spaces out what the client is sent, until it is lifted", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const blobs = heard(ann, "blob");
  sim.link(ann).bandwidth(10_000);
  for (let i = 0; i < 3; i++) {
    sim.run((room) => room.emit("blob", { data: new Uint8Array(9000) }));
    await sim.step();
  }
  await sim.advance(700);
  expect(blobs).toHaveLength(0);
  await sim.advance(600);
  expect(blobs).toHaveLength(1);
  sim.link(ann).bandwidth(Infinity);
  sim.deliver();
  expect(blobs).toHaveLength(3);
  for (const bad of [0, -1, Number.NaN]) expect(thrown(() => sim.link(ann).bandwidth(bad))).toBe("invalid_value");
});

test("stats count the bytes that were written, and those that are stored", async () => {
  const sim = coinRoom();
  expect(sim.stats).toMatchObject({ bytesWritten: 0, bytesStored: 0 });
  const ann = await sim.join("ann");
  const before = sim.stats;
  sim.run((room) => room.emit("blob", { data: new Uint8Array(9000) }));
  await sim.step();
  expect(sim.stats.bytesWritten - before.bytesWritten).toBeGreaterThan(9000);
  expect(sim.stats.bytesWritten - before.bytesWritten).toBeLessThan(10_000);
  const rows = Object.values(dump(sim)).flat();
  expect(sim.stats.bytesStored).toBe(rows.reduce((sum, { data }) => sum + data.length / 2, 0));

  const { bytesWritten } = sim.stats;
  failNext(sim, /^DELETE FROM room_journal/);
  sim.run((room) => room.kick(ann.playerId));
  sim.tick();
  expect(sim.stats.bytesWritten, "a commit that fails writes nothing").toBe(bytesWritten);
});

function stumble() {
  throw new TypeError("No such shelf.");
}

test("act runs an action as a Worker would, in a room that it creates if need be", async () => {
  const sim = coinRoom();
  expect(await sim.act("mint", { value: 5 })).toEqual({ type: "coin", id: 0, generation: 1 });
  await sim.crash();
  expect(sim.values()).toEqual([5]);
  await expect(sim.act("mint", { value: "5" })).rejects.toMatchObject({ code: "invalid_value" });
  await expect(sim.act("steal")).rejects.toMatchObject({ code: "unknown_action" });
  expect(sim.errors).toEqual([]);
});

test("CM8: errors has the developer's own stack, the player and the command, and so has the caller's refusal", async () => {
  const sim = coinRoom();
  const refusal = await sim.script(await sim.join("ann"), stumble).catch((error) => error);
  expect(sim.errors).toMatchObject([{ where: "commands.script", playerId: "ann", message: "No such shelf." }]);
  expect(sim.errors[0].stack).toMatch(/stumble .*test-room\.test\.js:\d+/);
  expect(refusal.code).toBe("internal");
  expect(refusal.cause).toBe(sim.errors[0]);
});

test("with strict, the step that logs an error throws it, once", async () => {
  const sim = coinRoom({ onLeave: stumble }, {}, { strict: true });
  const ann = await sim.join("ann");
  await expect(sim.call(ann, "refuse")).rejects.toMatchObject({ code: "not_now" });
  void ann.leave();
  await expect(sim.step(2)).rejects.toMatchObject({ where: "onLeave", playerId: "ann", message: "No such shelf." });
  await sim.step(2);
  expect(sim.errors).toHaveLength(1);
});

test("the virtual clock waits for a task that does real work", async () => {
  const done = [];
  const run = () => sleep(30).then(() => sleep(30, 7));
  const sim = coinRoom({ tasks: { save: { args: {}, returns: t.int(), run, done: (_room, n) => void done.push(n) } } });
  sim.run((room) => room.startTask("save"));
  await sim.advance(200);
  expect(done).toEqual([7]);
  expect(sim.errors).toEqual([]);
});

test("the virtual clock waits for each request on a connection that is kept alive", async () => {
  const server = createServer((_request, response) => setTimeout(() => response.end(), 30));
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const run = async () => (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
  const sim = coinRoom({ tasks: { post: { args: {}, run, done: (room) => void room.spawn("coin") } } });
  for (let sent = 1; sent <= 5; sent++) {
    sim.run((room) => room.startTask("post"));
    await sim.advance(200);
    expect(sim.values()).toHaveLength(sent);
  }
});

test("now is whole at a tick rate that does not divide a second", async () => {
  const seen = [];
  const sim = coinRoom({ tickRate: 30, idleMs: Infinity, onTick: (room) => void seen.push(room.now) });
  await sim.join("ann");
  await sim.step(6);
  expect(seen.length).toBeGreaterThan(5);
  expect(seen.filter((now) => !Number.isInteger(now))).toEqual([]);
});
