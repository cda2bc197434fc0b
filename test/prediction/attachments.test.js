import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";
import { harbour, harbourRules } from "./harbour.js";

const placeOf = ({ x, y, z }) => [x, y, z].map((part) => Math.round(part * 1e6) / 1e6 + 0);
const withCode = (code) => expect.objectContaining({ code });

/** A pet on a crate on a boat. */
function load(room) {
  const [boat, crate, pet] = [room.spawn("boat", { x: 10 }), room.spawn("crate"), room.spawn("pet")];
  room.attach(pet, crate, [0, 1, 0]);
  room.attach(crate, boat, [0, 0, 2]);
  return { boat, crate, pet };
}

test("PR3: a child is at its parent's place plus its offset at every moment, which turns with the yaw", () => {
  harbour().run((room) => {
    const { boat, crate, pet } = load(room);
    expect(placeOf(pet)).toEqual([10, 1, 2]);
    boat.y = 3;
    boat.yaw = Math.PI / 2;
    expect([crate, pet].map(placeOf)).toEqual([
      [12, 3, 0],
      [12, 4, 0],
    ]);
    room.teleport(boat, [100, 0, 0]);
    expect(room.near([102, 1, 0], 0.1)).toEqual([pet]);
  });
});

test("PR3: writes to a child's position are ignored until it is detached, where it stays", () => {
  harbour().run((room) => {
    const { boat, crate, pet } = load(room);
    crate.x = 50;
    room.teleport(crate, [7, 7, 7]);
    expect(placeOf(crate)).toEqual([10, 0, 2]);
    room.detach(crate);
    room.detach(crate);
    boat.x = 20;
    crate.z = 5;
    expect([crate, pet].map(placeOf)).toEqual([
      [10, 0, 5],
      [10, 1, 5],
    ]);
  });
});

test("PR3: cycles, deep chains and bad arguments are refused", () => {
  harbour().run((room) => {
    const { boat, pet } = load(room);
    expect(() => room.attach(boat, pet)).toThrow(withCode("attachment_cycle"));
    expect(() => room.attach(boat, boat)).toThrow(withCode("attachment_cycle"));
    for (const offset of [[0, 0], [0, Number.NaN, 0], [1e300, 0, 0], "up", null]) {
      expect(() => room.attach(pet, boat, offset)).toThrow(withCode("invalid_value"));
    }
    const chain = Array.from({ length: 17 }, () => room.spawn("crate"));
    for (let i = 1; i < chain.length; i++) room.attach(chain[i], chain[i - 1]);
    expect(() => room.attach(chain[0], boat)).toThrow(withCode("too_large"));
    room.destroy(boat);
    expect(() => room.attach(pet, boat)).toThrow(withCode("stale_entity"));
  });
});

test("PR3: a destroyed parent leaves its children where they are, and a failed handler takes all of it back", () => {
  const sim = harbour();
  const { boat, crate, pet } = sim.run(load);
  const sink = (room) => {
    boat.x = 30;
    room.destroy(boat);
    crate.z = 9;
    expect(placeOf(pet)).toEqual([30, 1, 9]);
    throw new Error("Undo.");
  };
  expect(() => sim.run(sink)).toThrow("Undo.");
  expect(placeOf(pet)).toEqual([10, 1, 2]);
  sim.run(() => (boat.x = 11));
  expect(placeOf(pet)).toEqual([11, 1, 2]);
});

test.each(["crash", "hibernate"])("PR3: attachments are stored, and hold after a %s", async (stop) => {
  const sim = harbour({
    onTick: (room) => {
      room.first("boat").x += 1;
    },
  });
  sim.run(load);
  await sim.join("ann");
  await sim.step(20);
  // This stores the crate where it is now, and not the boat.
  sim.run((room) => (room.first("crate").marks = [{ at: 1 }]));
  await sim.step();
  await sim[stop]();
  const gapOf = (room) => room.first("pet").x - room.first("boat").x;
  expect(sim.run(gapOf)).toBe(0);
  await sim.step(20);
  expect(sim.run(gapOf)).toBe(0);
});

test("PR3: a child whose parent a migration drops is detached", async () => {
  const sim = harbour();
  sim.run(load);
  await sim.step();
  await sim.redeploy(harbourRules({ version: 1, migrate: (entity) => (entity.type === "boat" ? null : entity) }));
  sim.run((room) => (room.first("crate").x = 4));
  expect(sim.run((room) => placeOf(room.first("pet")))).toEqual([4, 1, 2]);
});

test("PR3: a child whose parent is hidden is drawn at its own place, and on the parent once that shows", async () => {
  let shown = false;
  const sim = harbour({ visible: { boat: () => shown } });
  const { boat, pet } = sim.run(load);
  const ann = await sim.join("ann");
  sim.run(() => (boat.x = 20.001));
  await sim.step(10);
  expect({ boat: ann.first("boat"), pet: placeOf(ann.pose(ann.get(pet))) }).toEqual({ pet: [20, 1, 2] });
  shown = true;
  sim.run(() => (boat.yaw = 1));
  await sim.step(10);
  expect(ann.pose(ann.get(pet)).x).toBe(ann.pose(ann.get(boat)).x + 2 * Math.sin(ann.get(boat).yaw));
});

test("PR3, XR2: an attachment goes along with a letter only if both entities do", async () => {
  const rules = harbourRules({ messages: { parcel() {} } });
  const sims = testRooms(() => rules, { strict: true });
  const [port, island] = [sims.room("port"), sims.room("island")];
  port.run((room) => {
    const { crate, pet } = load(room);
    room.attach(room.spawn("coin"), crate, [0, 2, 0]);
    room.send("island", "parcel", {}, { carry: [pet, crate] });
  });
  await sims.advance(1000);
  island.run((room) => (room.first("crate").x = 50));
  expect(island.run((room) => placeOf(room.first("pet")))).toEqual([50, 1, 2]);
  port.run((room) => (room.first("coin").y = 9));
  expect(port.run((room) => placeOf(room.first("coin")))).toEqual([10, 9, 2]);
});
