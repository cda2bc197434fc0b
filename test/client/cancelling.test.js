import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { act, chestRoom } from "../replication/chest-room.js";
import { coinRoom, endings, outcome, times } from "../room/coin-room.js";
import { device, timeUntil } from "./device.js";

const players = (sim) => sim.run((room) => [...room.players].map(({ id }) => id));

test("CL3: a join whose signal has been aborted asks for no token and opens no socket", async () => {
  const sim = coinRoom();
  const phone = device(sim, "ann");
  const reason = new Error("Never mind.");
  const token = () => expect.unreachable();
  await expect(phone.join({ token, signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  expect(phone.sockets).toEqual([]);
});

test("CL3: a join that is aborted while it waits for its token rejects at once, and never opens a socket", async () => {
  const sim = coinRoom();
  const phone = device(sim, "ann");
  const [token, mount] = [Promise.withResolvers(), new AbortController()];
  const joining = phone.join({ token: () => token.promise, signal: mount.signal });
  mount.abort();
  await expect(joining).rejects.toMatchObject({ name: "AbortError" });
  token.resolve("late");
  await sim.advance(20_000);
  expect(phone.sockets).toEqual([]);
});

/** With 100 ms each way: dialling, opening, the hello on its way, seated, the snapshot on its way, and resolved. */
const ABORT_TIMES_MS = [0, 150, 210, 290, 310, 360, 440, 600];

test.each(ABORT_TIMES_MS)("CL3: a join that is aborted after %i ms keeps no seat", async (afterMs) => {
  const sim = coinRoom();
  const [phone, mount] = [device(sim, "ann"), new AbortController()];
  phone.network.delay(100);
  phone.join({ signal: mount.signal });
  await sim.advance(afterMs);
  mount.abort();
  await sim.advance(500);
  expect(players(sim)).toEqual([]);
  expect(sim.hooks("onDisconnect")).toEqual([]);
  expect(sim.object.sockets.size).toBe(0);
  expect(phone.sockets).toHaveLength(1);
});

test.each(ABORT_TIMES_MS)(
  "CL3: a join abandoned after %i ms never harms the faster one that follows",
  async (afterMs) => {
    const sim = coinRoom();
    const [slow, fast, mount] = [device(sim, "ann"), device(sim, "ann"), new AbortController()];
    slow.network.delay(100);
    slow.join({ signal: mount.signal, args: { side: "red" } });
    await sim.advance(afterMs);
    mount.abort();
    const ann = await sim.settle(fast.join({ args: { side: "blue" } }));
    const losses = endings(ann);
    await sim.advance(15_000);
    expect(losses).toEqual([]);
    expect(await sim.call(ann, "earn")).toBe(1);
    expect(sim.run((room) => room.player("ann").args)).toEqual({ side: "blue" });
  },
);

test.each([3000, 9000, 20_000])("CL3: nor does one whose hello is held up for %i ms", async (heldMs) => {
  const sim = coinRoom();
  const [slow, fast, mount] = [device(sim, "ann"), device(sim, "ann"), new AbortController()];
  slow.network.delay(100);
  slow.join({ signal: mount.signal });
  await sim.advance(210);
  slow.network.stall();
  mount.abort();
  const joining = fast.join();
  await sim.advance(heldMs);
  slow.network.restore();
  const ann = await sim.settle(joining);
  await sim.advance(15_000);
  expect(await sim.call(ann, "earn")).toBe(1);
});

test("CL3: a join can be aborted from its own progress, at the first share or the last", async () => {
  for (const abortsAt of [(share) => share < 1, (share) => share === 1]) {
    const sim = chestRoom();
    await act(sim, (room) => times(3000, () => room.spawn("chest", { label: "x".repeat(100) })));
    const mount = new AbortController();
    const onProgress = (share) => abortsAt(share) && mount.abort();
    await expect(sim.join("ann", { signal: mount.signal, onProgress })).rejects.toMatchObject({ name: "AbortError" });
    await sim.step(2);
    expect(players(sim)).toEqual([]);
  }
});

test("CL3: an abort after the join leaves the room, but a timeout limits only the join", async () => {
  const sim = coinRoom();
  const [mount, timeout] = [new AbortController(), new AbortController()];
  const ann = await sim.join("ann", { signal: mount.signal });
  const bob = await sim.join("bob", { signal: timeout.signal });
  mount.abort();
  timeout.abort(new DOMException("Too late.", "TimeoutError"));
  await sim.step(2);
  expect({ ann: ann.status, bob: bob.status }).toEqual({ ann: "closed", bob: "connected" });
  expect(players(sim)).toEqual(["bob"]);
});

test("CL3: a client that has ended no longer listens to its signal", async () => {
  const sim = coinRoom();
  const { signal } = new AbortController();
  await sim.settle((await sim.join("ann", { signal })).leave());
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("CL3: a controller in place of its signal is refused", async () => {
  expect(await outcome(coinRoom().join("ann", { signal: new AbortController() }))).toBe("invalid_value");
});

test("MM1: once leave has resolved, the seat is gone and another player can take it", async () => {
  const sim = coinRoom({ maxPlayers: 1 });
  const ann = await sim.join("ann");
  sim.link(ann).delay(1200);
  const seatedThen = Promise.race([ann.leave(), ann.leave()]).then(() => players(sim));
  expect(await sim.settle(seatedThen)).toEqual([]);
  expect(await outcome(sim.join("bob"))).toBe("ok");
});

test("MM1: leave waits 5 s for a room that does not answer, and not at all while there is no socket", async () => {
  const sim = coinRoom();
  const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
  sim.link(ann).stall();
  sim.link(bob).cut();
  await sim.step();
  await bob.leave();
  let left = false;
  ann.leave().then(() => (left = true));
  expect(await timeUntil(sim, () => left)).toBeCloseTo(5000, -2);
});
