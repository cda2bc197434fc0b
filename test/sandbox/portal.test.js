import { testRooms } from "edgeroom/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { BAG_KINDS, HERO } from "../../src/sandbox/game.ts";
import { ISLAND_COINS } from "../../src/sandbox/island.ts";
import { move } from "../../src/sandbox/movement.ts";
import { FINDS_RETRY_MS, rules } from "../../src/sandbox/rules.ts";
import { PORTAL_COLUMN, SPAWN_POINT } from "../../src/sandbox/village.ts";
import { losesLetters } from "../mail/realm.js";
import { leadersOf, rulesWith } from "./play.js";

const goodsOf = ({ avatar }) => ({ gold: avatar.gold, ...Object.fromEntries(avatar.bag) });

/** Ann is in a village, with 5 gold and a brick. */
async function openVillage(name = "lobby") {
  const rooms = testRooms(rules);
  onTestFinished(() => expect(rooms.errors).toEqual([]));
  const village = rooms.room(name);
  const islandName = () => village.run((room) => `island-${room.first("portal").islandId}`);
  const enter = (id = "ann") => village.join(id, { name: id, move });
  const withHero = (client, change) =>
    rooms.room(client.name).run((room) => change(room, room.player(client.playerId).avatar));

  async function stepIn(client) {
    withHero(client, (room, hero) => {
      const { x, y, z } = room.first("portal");
      room.teleport(hero, [x, y, z]);
    });
    await rooms.advance(1000);
  }

  /** Takes a coin and digs a block, by the game's own commands. */
  async function gather(client, value, material) {
    const cell = withHero(client, (room, { x, y, z }) => {
      const cell = { x: Math.floor(x), y: Math.floor(y) + 3, z: Math.floor(z) };
      room.world.set(cell.x, cell.y, cell.z, material);
      room.spawn("coin", { x, y: y + 1, z, value });
      return cell;
    });
    await rooms.step(3);
    await rooms.settle(client.call("dig", cell));
    await rooms.settle(client.call("take", { coin: client.all("coin").at(-1) }));
  }

  const ann = await enter();
  await gather(ann, 5, "brick");
  const news = [];
  ann.onEvent("news", ({ text }) => news.push(text));
  return { rooms, village, island: rooms.room(islandName()), islandName, ann, news, enter, stepIn, gather, withHero };
}

/** Ann has gone on to the island, and found 7 gold and a slate there. */
async function reachIsland() {
  const trip = await openVillage();
  await trip.stepIn(trip.ann);
  await trip.gather(trip.ann, 7, "slate");
  return trip;
}

/** The village can still ask whether a player has left the island, which it has to know before it seats them again. */
function holdUpMail(link) {
  link.tamper = losesLetters;
  return () => Object.assign(link, { tamper: undefined });
}

const BOTH = { gold: 12, brick: 1, slate: 1 };

describe("the portal", () => {
  test("takes a hero who walks in to another world and back, with name, gold and blocks", async () => {
    const { rooms, ann, islandName, stepIn, gather, withHero } = await openVillage();
    await rooms.settle(ann.call("rename", { name: "Annie" }));
    withHero(ann, (room, hero) => room.teleport(hero, [PORTAL_COLUMN.x + 0.5, 0, PORTAL_COLUMN.z + 3]));
    ann.setInput({ dz: -1 });
    await rooms.settle(new Promise((resolve) => ann.on("travel", resolve)));
    ann.setInput({ dz: 0 });
    await rooms.advance(2000);
    expect(ann.name).toBe(islandName());
    expect(ann.first("island").village).toBe("lobby");
    expect(ann.world.get(-25, -1, -18).name).not.toBe("grass");
    expect(ann.all("creature")).toEqual([]);
    expect(goodsOf(ann)).toEqual({ gold: 5, brick: 1 });

    await gather(ann, 7, "slate");
    expect(leadersOf(ann)).toEqual(["Annie 12"]);
    await stepIn(ann);
    expect(ann.name).toBe("lobby");
    expect(ann.world.get(-25, -1, -18).name).toBe("grass");
    expect(goodsOf(ann)).toEqual(BOTH);
    expect(leadersOf(ann)).toEqual(["Annie 12"]);
  });

  test("can be walked to on the island, where no coin is buried", async () => {
    const { island } = await reachIsland();
    island.run(({ world }) => {
      const path = world.findPath(HERO, [SPAWN_POINT.x, 3, SPAWN_POINT.z], [PORTAL_COLUMN.x, 0, PORTAL_COLUMN.z]);
      expect(path.status).toBe("found");
      for (const [x, y, z] of ISLAND_COINS) expect(world.get(...[x, y, z].map(Math.floor)).name).toBe("air");
    });
  });

  test("says once that the other side is full, and works when the player steps in again", async () => {
    const { rooms, village, ann, news, enter, stepIn } = await reachIsland();
    await village.redeploy(rulesWith({ maxPlayers: 1 }));
    const bob = await enter("bob");
    await stepIn(ann);
    await rooms.advance(1000);
    expect(news.filter((text) => text.includes("is full"))).toHaveLength(1);
    expect(goodsOf(ann)).toEqual(BOTH);
    await rooms.settle(bob.leave());
    await rooms.settle(ann.call("goHome"));
    await stepIn(ann);
    expect(ann.name).toBe("lobby");
    expect(goodsOf(ann)).toEqual(BOTH);
  });

  test("finds a new island if a village has taken the name, and leaves that village alone", async () => {
    const { rooms, island, islandName, ann, news, stepIn } = await openVillage();
    const squatter = await island.join("bob");
    await stepIn(ann);
    expect(news.at(-1)).toMatch(/lost its way/);
    expect(squatter.all("hero")).toHaveLength(1);
    await rooms.settle(ann.call("goHome"));
    await stepIn(ann);
    expect(ann.name).toBe(islandName());
    expect(ann.name).not.toBe(squatter.name);
    expect(goodsOf(ann)).toEqual({ gold: 5, brick: 1 });
  });
});

describe("names", () => {
  test.each(["island-0190c0de-0000-7000-8000-000000000000", "x".repeat(128), "café/a b"])(
    "%s opens as a village, with an island of its own",
    async (name) => {
      const { ann, stepIn } = await openVillage(name);
      expect(ann.first("door")).toBeDefined();
      await stepIn(ann);
      expect(ann.first("island").village).toBe(name);
      await stepIn(ann);
      expect(ann.name).toBe(name);
    },
  );

  test("an island's URL admits nobody new, and says where the way in is", async () => {
    const { island } = await reachIsland();
    await expect(island.join("bob")).rejects.toMatchObject({
      code: "no_entry",
      message: expect.stringContaining("portal in the room lobby"),
    });
  });

  test("a join cannot make an island of a name", async () => {
    const { rooms } = await openVillage();
    const other = rooms.room("other");
    await expect(other.join("bob", { settings: { village: "lobby" } })).rejects.toMatchObject({ code: "no_entry" });
    expect((await other.join("bob")).first("door")).toBeDefined();
  });
});

describe("gold and blocks are neither lost nor doubled", () => {
  test.each(["village", "island"])("by a reload at the %s's URL", async (url) => {
    const trip = await reachIsland();
    const again = await trip[url].join("ann", { move });
    expect(again.name).toBe(trip.islandName());
    await trip.stepIn(again);
    await trip.rooms.settle(again.leave());
    expect(goodsOf(await trip.enter())).toEqual(BOTH);
  });

  test.each([
    ["leaves", ({ rooms, ann }) => rooms.settle(ann.leave())],
    ["runs out of grace", ({ rooms, ann }) => rooms.link(ann).cut()],
    ["is kicked", ({ island }) => island.run((room) => room.kick(room.player("ann")))],
    ["sees the island close", ({ island }) => island.run((room) => room.close())],
  ])("when a player on the island %s", async (_how, end) => {
    const trip = await reachIsland();
    const bob = await trip.enter("bob");
    expect(leadersOf(bob)).toEqual(["ann 5"]);
    await end(trip);
    await trip.rooms.advance(40_000);
    expect(leadersOf(bob)).toEqual(["ann 12"]);
    expect(goodsOf(await trip.enter())).toEqual(BOTH);
  });

  test("when both rooms crash while answers are being lost, each way", async () => {
    const { rooms, village, island, islandName, ann, stepIn, gather } = await openVillage();
    const link = rooms.link("lobby", islandName());
    async function crossBadly() {
      link.loseReplies();
      await stepIn(ann);
      await village.crash();
      await island.crash();
      link.restore();
      await rooms.advance(8000);
    }
    await crossBadly();
    await gather(ann, 7, "slate");
    await crossBadly();
    expect(ann.name).toBe("lobby");
    expect(goodsOf(ann)).toEqual(BOTH);
  });

  test.each(["in the village", "in the portal"])("when the finds come late, to a player who is %s", async (where) => {
    const { rooms, islandName, ann, enter, stepIn, gather } = await reachIsland();
    const mend = holdUpMail(rooms.link("lobby", islandName()));
    await rooms.settle(ann.leave());
    const back = await enter();
    expect(goodsOf(back)).toEqual({ gold: 5, brick: 1 });
    await gather(back, 100, "brick");
    if (where === "in the portal") await stepIn(back);
    mend();
    await rooms.advance(20_000);
    if (where === "in the portal") await stepIn(back);
    expect(back.name).toBe("lobby");
    expect(goodsOf(back)).toEqual({ gold: 112, brick: 2, slate: 1 });
  });

  test("when the finds come to a player in the portal, who is then turned back", async () => {
    const { rooms, island, islandName, ann, enter, stepIn } = await reachIsland();
    await stepIn(await enter("bob"));
    const mend = holdUpMail(rooms.link("lobby", islandName()));
    await rooms.settle(ann.leave());
    await island.redeploy(rulesWith({ maxPlayers: 1 }));
    const back = await enter();
    await stepIn(back);
    await rooms.advance(10_000);
    mend();
    // A room that starts posts its letters at once, so the finds come before the village tries the transfer again.
    await island.crash();
    island.run(() => {});
    await rooms.advance(20_000);
    expect(back.name).toBe("lobby");
    expect(goodsOf(back)).toEqual(BOTH);
  });

  test("when late finds meet a full bag", async () => {
    const { rooms, islandName, ann, enter, withHero } = await reachIsland();
    const mend = holdUpMail(rooms.link("lobby", islandName()));
    await rooms.settle(ann.leave());
    const back = await enter();
    withHero(back, (_room, { bag }) => {
      while (bag.size < BAG_KINDS) bag.set(`imported ${bag.size}`, 1);
    });
    mend();
    await rooms.advance(20_000);
    expect(goodsOf(back)).toMatchObject(BOTH);
  });

  test("when the village refuses the finds at first", async () => {
    const { rooms, village, ann, enter } = await reachIsland();
    await village.redeploy(rulesWith({ messages: new Map() }));
    await rooms.settle(ann.leave());
    await rooms.advance(1000);
    await village.redeploy(rules);
    const back = await enter();
    expect(goodsOf(back)).toEqual({ gold: 5, brick: 1 });
    await rooms.advance(FINDS_RETRY_MS);
    expect(goodsOf(back)).toEqual(BOTH);
  });
});

test("PR3: a driver who takes a canal into the portal goes through alone, and the passenger takes the helm", async () => {
  const { rooms, village, ann, enter, withHero, islandName } = await openVillage();
  const bob = await enter("bob");
  const { x, z } = PORTAL_COLUMN;
  village.run((room) => {
    room.world.fill([x - 3, -1, z - 8], [x + 3, -1, z + 2], "water");
    // Only the driver's seat is in line with the opening.
    room.teleport(room.first("boat"), [x - 0.7, 0, z - 5]);
    room.first("boat").yaw = Math.PI;
  });
  for (const client of [ann, bob]) {
    withHero(client, (room, hero) => room.teleport(hero, [x + 1, 0, z - 5]));
    await rooms.settle(client.call("board", { boat: client.first("boat") }));
  }
  ann.setInput({ dz: 1 });
  await rooms.advance(2000);
  ann.setInput({ dz: 0 });

  expect(ann.name).toBe(islandName());
  expect(ann.avatar.boat).toBeNull();
  expect(ann.all("boat")).toEqual([]);
  expect(bob.name).toBe("lobby");
  expect(bob.get(bob.avatar.boat).ownerId).toBe("bob");
});
