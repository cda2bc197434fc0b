import { expect, test, vi } from "vitest";
import { act, chestRoom } from "../replication/chest-room.js";
import { coinRoom, times } from "../room/coin-room.js";
import { device, timeUntil } from "./device.js";

test("FL4: progress rises to 1 as the first view comes, through a lost socket, and is not told again", async () => {
  const sim = chestRoom();
  await act(sim, (room) => times(4000, () => room.spawn("chest", { label: "x".repeat(50) })));
  const phone = device(sim, "ann");
  const shares = [];
  phone.network.bandwidth(40_000);
  const joining = phone.join({ onProgress: (share) => shares.push(share) });
  await timeUntil(sim, () => shares.at(-1) > 0.4);
  expect(phone.network.bytesSent / (4000 * 60), "the share of the bytes").toBeLessThan(0.9);
  phone.network.cut();
  await sim.step();
  phone.network.restore();
  const ann = await sim.settle(joining);
  expect(shares.length).toBeGreaterThan(5);
  expect(shares).toEqual([...new Set(shares)].sort((a, b) => a - b));
  expect(shares.at(-1)).toBe(1);

  shares.length = 0;
  await sim.crash();
  await timeUntil(sim, () => ann.status === "connected");
  expect(shares).toEqual([]);
});

test("a small view's progress is 1 at once, and a callback that throws is logged and harms nothing", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const onProgress = vi.fn().mockImplementation(() => {
    throw new Error("No such bar.");
  });
  const ann = await coinRoom().join("ann", { onProgress });
  expect(onProgress).toHaveBeenCalledExactlyOnceWith(1);
  expect(logged).toHaveBeenCalledOnce();
  expect(ann.status).toBe("connected");
  logged.mockRestore();
});

test("frame is announced once for each frame, after its other callbacks and its events", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  await sim.step(5);
  const told = [];
  ann.on("spawn", ({ type }) => type === "coin" && told.push("spawn"));
  ann.onEvent("said", () => told.push("event"));
  const unsubscribe = ann.on("frame", () => told.push(`frame with ${ann.all("coin").length} coins`));
  await act(sim, (room) => {
    times(2, () => room.spawn("coin"));
    room.emit("said", { n: 1 });
  });
  await sim.step(10);
  unsubscribe();
  await act(sim, (room) => room.destroy(room.first("coin")));
  expect(told).toEqual(["spawn", "spawn", "event", "frame with 2 coins"]);
});
