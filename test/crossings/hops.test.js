// The room moves a player on while the client is still reading a snapshot.
import { expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { outcome } from "../room/coin-room.js";
import { coast, contentsOf, game, predictionOf, stackCrates } from "./coast.js";

const STRIDE = process.env.FUZZ_RUNS ? 1 : 6;
const ticks = Array.from({ length: 24 / STRIDE }, (_, place) => place * STRIDE);

async function sendOn({ rooms }, from, to, afterTicks) {
  const sim = rooms.room(from);
  while (!sim.run((room) => room.player("ann")?.connected)) await rooms.step();
  await rooms.step(afterTicks);
  sim.run((room) => room.transfer("ann", to));
}

test.each(ticks)(
  "XR3, FL4: a join that is sent there and back, %i ticks into each stream, ends whole",
  async (tick) => {
    const story = coast();
    const { rooms, port, isle } = story;
    for (const sim of [port, isle]) sim.run(stackCrates);
    const link = port.network("ann");
    link.delay(40);
    link.bandwidth(50_000);
    const shares = [];
    const joined = joinThrough(game, link, { ...predictionOf(game), onProgress: (share) => shares.push(share) });
    const atJoin = joined.then((ann) => [ann.name, Object.values(contentsOf(ann).crates)]);
    await sendOn(story, "port", "isle", tick);
    await sendOn(story, "isle", "port", tick);
    const ann = await rooms.settle(joined);
    await rooms.advance(4000);

    const [name, crates] = await atJoin;
    expect(crates.sort()).toEqual(Object.values(rooms.room(name).run(contentsOf).crates).sort());
    expect([shares.at(-1), shares]).toEqual([1, shares.toSorted((a, b) => a - b)]);
    expect([ann.name, contentsOf(ann), ann.stats.rejected]).toEqual(["port", port.run(contentsOf), {}]);
    expect(await rooms.settle(ann.call("earn"))).toBe(1);
  },
);

test("XR3, FL7: a traveller who keeps reading keeps the seat through a flood of events in both rooms", async () => {
  const flood = (room) => room.emit("found", { pet: null });
  const { rooms, port, isle } = coast({ limits: { eventBacklog: 16 }, actions: { flood: { args: {}, run: flood } } });
  const ann = await port.join("ann");
  let heard = 0;
  ann.onEvent("found", () => heard++);
  rooms.link("port", "isle").loseReplies();
  await rooms.settle(ann.call("sail", { to: "isle" }));
  await rooms.step(2);
  for (const sim of [port, isle])
    sim.run((room) => {
      for (let i = 0; i < 40; i++) room.schedule(0, "flood", {});
    });
  await rooms.advance(5000);
  rooms.link("port", "isle").restore();
  await rooms.advance(40_000);
  expect([ann.name, ann.status, await rooms.settle(outcome(ann.call("earn")))]).toEqual(["isle", "connected", "ok"]);
  // The port's are dropped with its seat, if they have not been sent by then.
  expect(heard).toBeGreaterThanOrEqual(40);
});
