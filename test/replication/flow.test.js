import { expect, test } from "vitest";
import { act, chestRoom, expectConverged, tap, world } from "./chest-room.js";

const churn = (room) => {
  for (const entity of [...room.all("chest"), ...room.all("ghost")]) entity.y++;
};
const spawnMany = (room, type, count, values) => Array.from({ length: count }, () => room.spawn(type, values));

test("FL1: a client acknowledges twenty frames a second with at most four messages", async () => {
  const sim = chestRoom({ onTick: churn });
  await act(sim, (room) => room.spawn("chest"));
  const ann = await sim.join("ann");
  await sim.step(10);
  const frames = tap(sim, ann);
  let messages = 0;
  sim.link(ann).tamperUp = (bytes) => ++messages && [{ bytes }];
  await sim.advance(5000);
  expect(frames).toHaveLength(100);
  expect(messages).toBeGreaterThan(0);
  expect(messages).toBeLessThanOrEqual(20);
});

test("FL1: a stalled reader is skipped, delays nobody, and is closed with too_slow", async () => {
  const sim = chestRoom({ onTick: churn });
  await act(sim, (room) => room.spawn("chest"));
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  const [anns, bobs, codes] = [tap(sim, ann), tap(sim, bob), []];
  ann.on("status", (_status, error) => codes.push(error?.code));
  sim.link(ann).stall();
  await sim.advance(11_000);
  expect(bobs).toHaveLength(220);
  sim.link(ann).restore();
  sim.deliver();
  expect(anns.length).toBeLessThanOrEqual(41);
  await sim.advance(2000);
  expect([codes, ann.status]).toEqual([["too_slow", undefined], "connected"]);
});

test("FL1: the bytes in flight to a reader are bounded", async () => {
  const sim = chestRoom({ limits: { unacknowledgedBytes: 10_000 } });
  const chest = await act(sim, (room) => room.spawn("chest"));
  const ann = await sim.join("ann");
  await sim.step(10);
  const before = sim.stats.bytesSent;
  sim.link(ann).stall();
  for (let i = 0; i < 15; i++) await act(sim, () => Object.assign(chest, { label: i.toString(16).repeat(3000) }));
  expect(sim.stats.bytesSent - before).toBeLessThan(13_100);
  sim.link(ann).restore();
  await sim.step(10);
  expectConverged(sim, ann);
});

test("FL2: a short budget is kept, is spent by priority, and starves neither entities nor chunks", async () => {
  const sim = chestRoom({
    onTick: churn,
    bytesPerSecond: 2000,
    priority: { ghost: 4 },
    world: { ...world, viewRadius: 8 },
  });
  await act(sim, (room) => [spawnMany(room, "chest", 50), spawnMany(room, "ghost", 50)]);
  const ann = await sim.join("ann");
  const [frames, changes] = [tap(sim, ann), new Map()];
  ann.on("change", (entity) => changes.set(entity, (changes.get(entity) ?? 0) + 1));
  await sim.advance(10_000);
  const spent = frames.reduce(
    (sum, { records, chunks }) => sum + (records?.length ?? 1) - 1 + (chunks?.length ?? 0),
    0,
  );
  expect(spent).toBeGreaterThan(18_000);
  expect(spent).toBeLessThan(20_600);
  const counts = (type) => ann.all(type).map((entity) => changes.get(entity) ?? 0);
  expect(Math.min(...counts("chest"))).toBeGreaterThan(4);
  expect(Math.min(...counts("ghost"))).toBeGreaterThan(2 * Math.max(...counts("chest")));
  expect([ann.world.get(-8, -1, -8)?.name, ann.world.get(8, -1, 8)?.name]).toEqual(["stone", "stone"]);
});

test("FL2: despawns, the avatar, a command's effects and an event's entities pass a spent budget", async () => {
  const sim = chestRoom({ bytesPerSecond: 1 });
  const [doomed, opened, waiting] = await act(sim, (room) => spawnMany(room, "chest", 3));
  const ann = await sim.join("ann");
  await act(sim, (room) => room.spawn("chest", { label: "debt".repeat(50) }));
  const found = [];
  ann.onEvent("fired", ({ chest }) => found.push(ann.get(chest)?.label));
  await act(sim, (room) => {
    room.destroy(doomed);
    waiting.count++;
    room.player("ann").avatar.x = 2;
    room.emit("fired", { chest: room.spawn("chest", { label: "shot" }) });
  });
  expect([ann.get(doomed), ann.avatar.x, found]).toEqual([undefined, 2, ["shot"]]);
  await sim.settle(ann.call("open", { chest: ann.get(opened) }));
  expect([ann.get(opened).count, ann.get(waiting).count]).toEqual([1, 0]);
});

test("FL3: past the limit on view entries an owner still sees its own, and the rest come when there is room", async () => {
  const sim = chestRoom({ limits: { viewEntries: 3 } });
  const ann = await sim.join("ann");
  const chests = await act(sim, (room) => spawnMany(room, "chest", 4));
  const own = await act(sim, (room) => room.spawn("ghost", {}, { owner: "ann" }));
  expect([ann.all("chest").length, ann.all("ghost").length]).toEqual([2, 1]);
  await act(sim, (room) => [own, ...chests.slice(0, 2)].map((entity) => room.destroy(entity)));
  await sim.step();
  expectConverged(sim, ann);
});
