import { RoomError } from "edgeroom";
import { describe, expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { VirtualPlatform } from "../../src/testing/virtual-platform.ts";
import { coinRules, dump, outcome, times } from "./coin-room.js";

/** An object with no room in it. Its `onJoin` refuses anyone called Eve. */
function lobby(options) {
  const onJoin = (_room, player) => {
    if (player.id.startsWith("eve")) throw new RoomError("banned");
  };
  const platform = new VirtualPlatform();
  const object = platform.addObject("lobby", coinRules({ maxPlayers: 2, onJoin, ...options }));
  async function settle(promise) {
    promise.catch(() => {});
    await platform.advance(500);
    return promise;
  }
  return {
    object,
    settle,
    pass: (ms) => platform.advance(ms),
    match: (playerId) => object.lifecycle.hold({ playerId, tags: {}, create: {} }),
    dial: (playerId, terms = {}) => Object.assign(platform.addNetwork(object, { playerId }), { terms }),
    join(playerId, terms, joinOptions = {}) {
      return settle(joinThrough(object.rules.game, this.dial(playerId, terms), joinOptions));
    },
    run: (handler) => object.load().run(handler),
    isErased: () => Object.keys(dump({ object })).length === 0 && object.alarmAtMs === undefined,
  };
}

describe("MM1: a hold", () => {
  test("keeps a seat from other matches until it lapses, also through a crash", async () => {
    const room = lobby();
    await room.join("ann", {}, {});
    room.run((live) => live.setListing({ open: true }));
    expect(["bob", "bob", "cy"].map(room.match)).toEqual([true, true, false]);
    await room.pass(9000);
    room.object.crash();
    expect(room.match("cy")).toBe(false);
    await room.pass(1001);
    expect(room.match("cy")).toBe(true);
  });

  test.each([
    ["has a hold", {}, 0],
    ["has a hold that has just lapsed", {}, 12_000],
    ["says that it was matched, long after", { matched: true }, 60_000],
  ])("lets nobody into a closed listing who %s, though its URL still does", async (_, terms, waitMs) => {
    const room = lobby();
    room.match("ann");
    room.match("bob");
    await room.join("ann");
    room.run((live) => live.setListing({ open: false }));
    await room.pass(waitMs);
    expect(await outcome(room.join("bob", terms))).toBe("room_full");
    expect(await outcome(room.join("cy"))).toBe("ok");
    expect(await outcome(room.join("ann", { matched: true })), "a seated player comes back").toBe("ok");
  });

  test("keeps out the player whose match made the room, if others have started the game first", async () => {
    const room = lobby({ maxPlayers: 4 });
    expect(["ann", "bob"].map(room.match)).toEqual([true, true]);
    await room.join("bob", { matched: true });
    room.run((live) => live.setListing({ open: false }));
    expect(await outcome(room.join("ann", { matched: true }))).toBe("room_full");
  });

  test("lets in the player whose match made a room that is closed from the start", async () => {
    const room = lobby({ onCreate: (live) => live.setListing({ open: false }) });
    expect(["ann", "bob"].map(room.match)).toEqual([true, false]);
    expect(await outcome(room.join("ann", { matched: true }))).toBe("ok");
  });

  test("ends at once when its player is refused, hangs up or leaves", async () => {
    const room = lobby();
    room.match("ann");
    await room.join("ann");
    expect(room.match("eve")).toBe(true);
    expect(await outcome(room.join("eve"))).toBe("banned");
    expect(room.match("bob")).toBe(true);
    const link = room.dial("bob").connect(["edgeroom.2"], { open: () => link.close(), message() {}, close() {} });
    await room.pass(1);
    expect(room.match("cy")).toBe(true);
    await room.settle((await room.join("cy")).leave());
    expect(room.match("dee")).toBe(true);
  });

  test("is not given again to a player who was refused, and refusals are bounded", async () => {
    const room = lobby();
    room.match("ann");
    await room.join("ann");
    for (const playerId of times(257, (n) => `eve ${n}`)) {
      expect(room.match(playerId)).toBe(true);
      await outcome(room.join(playerId));
    }
    room.object.evict();
    expect(["eve 256", "eve 1", "eve 0"].map(room.match)).toEqual([false, false, true]);
  });
});

describe("MM2: a room that a join or a match made", () => {
  test("is erased when its only join is refused, so the next player's settings count", async () => {
    const room = lobby();
    expect(await outcome(room.join("eve", {}, { settings: { goal: 1 } }))).toBe("banned");
    expect(room.isErased()).toBe(true);
    await room.join("ann", {}, { settings: { goal: 50 } });
    expect(room.run((live) => live.settings.goal)).toBe(50);
  });

  test.each(["stays", "evict", "crash"])("is erased when its hold lapses (%s), and starts no task", async (stop) => {
    const ran = [];
    const tasks = { announce: { args: {}, run: async () => void ran.push("task") } };
    const room = lobby({
      tasks,
      onCreate: (live) => void live.startTask("announce"),
      onClose: () => void ran.push("close"),
    });
    room.match("ann");
    await room.pass(8000);
    room.object[stop]?.();
    expect(room.object.lifecycle.listing()).toMatchObject({ players: 0 });
    await room.pass(2200);
    expect({ erased: room.isErased(), ran }).toEqual({ erased: true, ran: [] });
    expect(await outcome(room.join("ann", { matched: true }))).toBe("not_found");
  });

  test.each([
    ["seats someone", (room) => room.join("ann").then((ann) => room.settle(ann.leave()))],
    ["commits an action", (room) => room.settle(room.object.lifecycle.act("mint", {}))],
    ["is asked for by create", (room) => room.settle(room.object.lifecycle.keep())],
    [
      "is asked for by create after leaving memory",
      async (room) => {
        await room.pass(6000);
        room.object.evict();
        room.object.lifecycle.holds.take("ann");
        await room.settle(room.object.lifecycle.keep());
        room.object.crash();
      },
    ],
  ])("is kept, and starts its tasks, once it %s", async (_, use) => {
    let runs = 0;
    const tasks = { announce: { args: {}, run: async () => void runs++ } };
    const room = lobby({ tasks, onCreate: (live) => void live.startTask("announce") });
    room.match("ann");
    await use(room);
    await room.pass(60_000);
    room.object.evict();
    expect({ runs, players: room.run((live) => live.players) }).toEqual({ runs: 1, players: [] });
    await room.pass(60_000);
    expect(room.object.lifecycle.listing()).toBeDefined();
  });

  test("is not kept by an action that is refused", async () => {
    const room = lobby();
    room.match("ann");
    expect(await outcome(room.settle(room.object.lifecycle.act("mint", { value: 101 })))).toBe("invalid_value");
    await room.pass(11_000);
    expect(room.isErased()).toBe(true);
  });
});
