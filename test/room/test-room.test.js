import { expect, test } from "vitest";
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
  await sim.advance(1000);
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
