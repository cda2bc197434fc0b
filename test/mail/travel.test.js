import { defineGame, RoomError, t } from "edgeroom";
import { describe, expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { endings, heard, outcome, thrown } from "../room/coin-room.js";
import { countOf, losesLetters, mailOf, move, parts, realm, realmRules, tablesOf } from "./realm.js";

const transfer = (sim, to, options) => sim.run((room) => room.transfer("ann", to, options));
const seated = (sim) => sim.run((room) => room.players.map(({ id }) => id));

function travels(client) {
  const names = [];
  client.on("travel", (name) => names.push(name));
  return names;
}

describe("a transfer", () => {
  test("XR3: the client follows as the same object, with its avatar and goods, within five ticks", async () => {
    const { rooms, town, cave, story } = realm();
    const ann = await town.join("ann", { name: "Ann", claims: { role: "knight" }, move });
    const [went, codes, despawns] = [travels(ann), endings(ann), []];
    ann.on("despawn", (_entity, reason) => despawns.push(reason));
    town.run((room) => {
      room.spawn("sword");
      Object.assign(room.player("ann").avatar, { gold: 5, wields: room.spawn("sword", {}, { owner: "ann" }) });
    });
    await rooms.step(2);
    const { uuid } = ann.avatar;
    const call = outcome(ann.call("go", { to: "cave" }));
    await rooms.step(5);
    expect(await call).toBe("ok");
    expect({ went, codes, name: ann.name }).toEqual({ went: ["cave"], codes: [], name: "cave" });
    expect(ann.avatar).toMatchObject({ uuid, gold: 5 });
    expect(ann.all("sword")).toEqual([ann.get(ann.avatar.wields)]);
    expect(despawns).toEqual(["destroyed", "destroyed", "travelled"]);
    expect(story).toEqual(["town join ann", "cave arrive ann from town", "town leave ann for cave"]);
    expect(cave.run((room) => ({ ...room.player("ann") }))).toMatchObject({ name: "Ann", claims: { role: "knight" } });
    expect(await rooms.settle(ann.call("earn"))).toBe(6);
  });

  test("XR3: held input goes on in the new room, and its events, presses and cells are its own", async () => {
    const worldOf = (material) => ({
      world: { bounds: { min: [0, 0, 0], max: [15, 15, 15] }, generate: (chunk) => chunk.set(1, 1, 1, material) },
    });
    const { rooms, town, cave } = realm({}, { town: worldOf("stone"), cave: worldOf("wood") });
    const ann = await town.join("ann", { move });
    const said = heard(ann);
    for (const [n, sim] of [town, cave].entries()) {
      ann.setInput({ jump: true });
      sim.run((room) => room.emit("said", { n }));
      await rooms.advance(500);
      expect(ann.world.get(1, 1, 1).name).toBe(n ? "wood" : "stone");
      ann.setInput({ dx: 0.125 });
      if (sim === town) transfer(town, "cave");
      await rooms.advance(500);
    }
    expect(said).toEqual([0, 1]);
    expect(ann.avatar.y).toBe(2);
    expect(ann.avatar.x).toBeGreaterThan(2);
    expect(ann.stats.rejected).toEqual({});
  });

  test("XR3: calls behind the transfer get travelled, and an entity of the old room stale_entity", async () => {
    const { rooms, town, cave } = realm();
    for (const sim of [town, cave]) sim.run((room) => room.spawn("sword"));
    const ann = await town.join("ann");
    const old = ann.first("sword");
    const calls = [ann.call("earn"), ann.call("go", { to: "cave" }), ann.call("earn")].map(outcome);
    await rooms.advance(500);
    expect(await Promise.all(calls)).toEqual(["ok", "ok", "travelled"]);
    expect(ann.first("sword")).toMatchObject({ id: old.id, generation: old.generation });
    expect(ann.get(old)).toBeUndefined();
    expect(await outcome(ann.call("hone", { sword: old }))).toBe("stale_entity");
    expect(ann.avatar.gold).toBe(1);
  });

  test("XR3: a token function is told each room's name, and args are the join arguments there", async () => {
    const { rooms, town, cave } = realm();
    const asked = [];
    await town.join("ann", { token: (name) => `${asked.push(name)}`, args: { door: "front" } });
    transfer(town, "cave", { args: { door: "back" } });
    await rooms.advance(500);
    expect(asked).toEqual(["town", "cave"]);
    expect(cave.run((room) => room.player("ann").args)).toEqual({ door: "back" });
  });

  test("XR3: a player who goes there and straight back finds the old seat ended, though answers are lost", async () => {
    const onArrive = (room, player, { from }) => room.transfer(player, from);
    const { rooms, town, story } = realm({}, { cave: { onArrive } });
    const ann = await town.join("ann");
    rooms.link("town", "cave").loseReplies();
    transfer(town, "cave");
    await rooms.advance(300);
    rooms.link("town", "cave").restore();
    await rooms.advance(3000);
    expect(story).toEqual([
      "town join ann",
      "town leave ann for cave",
      "town arrive ann from cave",
      "cave leave ann for town",
    ]);
    expect(ann.name).toBe("town");
    expect(await rooms.settle(ann.call("earn"))).toBe(1);
  });

  test("XR3: onJoin may send a player straight on", async () => {
    const onJoin = (room, player) => room.transfer(player, "cave");
    const { rooms, town } = realm({}, { town: { onJoin } });
    const ann = await town.join("ann");
    await rooms.advance(500);
    expect(ann).toMatchObject({ name: "cave", status: "connected" });
  });

  test("XR4: a room that sends its players off and closes goes when they have gone", async () => {
    const { rooms, town } = realm({}, { town: { onClose: (room) => room.transfer("ann", "cave") } });
    const [ann, bob, cy] = [await town.join("ann"), await town.join("bob"), await town.join("cy")];
    rooms.link(bob).cut();
    town.run((room) => room.transfer("bob", "cave") ?? room.close());
    await rooms.advance(3000);
    expect(tablesOf(town)).toEqual(["post_forwards"]);
    rooms.link(bob).restore();
    await rooms.advance(6000);
    expect([ann, bob, cy].map(({ name, status }) => `${name} ${status}`)).toEqual([
      "cave connected",
      "cave connected",
      "town closed",
    ]);
  });
});

describe("a transfer that fails", () => {
  const refuse = () => {
    throw new RoomError("too_weak");
  };
  test.each([
    ["room_full", "cave", { maxPlayers: 1 }, "bob"],
    ["already_seated", "cave", {}, "ann"],
    ["already_seated", "town", {}],
    ["too_weak", "cave", { onArrive: refuse }],
    ["not_found", "nowhere", {}],
  ])(
    "XR2, XR3: with %s at %s, the player has the avatar again and the waiting calls run",
    async (code, to, options, there) => {
      const { rooms, town, cave, story } = realm({}, { cave: options });
      if (there) await cave.join(there);
      const ann = await town.join("ann");
      const { uuid } = ann.avatar;
      const calls = [ann.call("go", { to }), ann.call("earn"), ann.call("earn")];
      expect(await rooms.settle(Promise.all(calls))).toEqual([undefined, 1, 2]);
      expect(story.at(-1)).toBe(`town keep ann ${code}`);
      expect(ann.avatar.uuid).toBe(uuid);
      expect(countOf(cave, "hero")).toBe(there ? 1 : 0);
    },
  );

  test("XR3: the seat is frozen and kept for as long as the answer takes, through sleep and a crash", async () => {
    const { rooms, town, story } = realm({ graceMs: 1000, interest: { radius: 9 } }, { cave: { onArrive: refuse } });
    town.run((room) => room.spawn("hero"));
    const ann = await town.join("ann");
    rooms.link("town", "cave").cut();
    ann.setInput({ dx: 0.01 });
    const calls = Promise.all([ann.call("go", { to: "cave" }), ann.call("earn")]);
    await rooms.advance(5000);
    expect(ann.all("hero"), "the view stays where it was").toHaveLength(1);
    town.run((room) => {
      const player = room.player("ann");
      expect({ ...player }).toMatchObject({ travellingTo: "cave", avatar: undefined, input: { dx: 0 } });
      expect(thrown(() => room.transfer(player, "tower"))).toBe("travelling");
      expect(thrown(() => Object.assign(player, { avatar: room.first("hero") }))).toBe("travelling");
    });
    await town.hibernate();
    await rooms.advance(30_000);
    await town.crash();
    await rooms.advance(30_000);
    await town.hibernate();
    rooms.link("town", "cave").restore();
    expect(await rooms.settle(calls)).toEqual([undefined, 1]);
    expect(story.at(-1)).toBe("town keep ann too_weak");
  });

  test.each([
    ["left", (_town, ann) => void ann.leave()],
    ["kicked", (town) => town.run((room) => room.kick("ann"))],
  ])("XR2: the end of a player who has %s meanwhile waits for the goods", async (_how, end) => {
    const { rooms, town, story } = realm({}, { cave: { onArrive: refuse } });
    const ann = await town.join("ann");
    rooms.link("town", "cave").cut();
    transfer(town, "cave");
    end(town, ann);
    await rooms.advance(40_000);
    await town.crash();
    expect({ client: ann.status, seats: seated(town) }).toEqual({ client: "closed", seats: ["ann"] });
    rooms.link("town", "cave").restore();
    await rooms.advance(40_000);
    expect(story.slice(1)).toEqual(["town keep ann too_weak", "town leave ann for good"]);
    expect(countOf(town, "hero")).toBe(0);
  });

  test("XR3: a client of edgeroom.1 cannot be transferred, online or not", async () => {
    const { rooms, town } = realm();
    const link = town.network("ann");
    const connect = link.connect.bind(link);
    link.connect = (_offered, events) => connect(["edgeroom.1"], events);
    const { bag: _, ...hero } = parts.entities.hero;
    const old = defineGame({ name: "realm", entities: { ...parts.entities, hero } });
    await rooms.settle(joinThrough(old, link, {}));
    expect(thrown(() => transfer(town, "cave"))).toBe("unsupported_protocol");
    link.cut();
    await town.hibernate();
    expect(thrown(() => transfer(town, "cave"))).toBe("unsupported_protocol");
  });
});

describe("a client that is not there to be told", () => {
  test.each([[["cave"]], [["cave", "tower"]], [["cave", "town"]], [["cave", "town", "tower"]]])(
    "XR3: one that was offline through %j catches up, with the results that it missed",
    async (stops) => {
      const { rooms, town } = realm();
      const ann = await town.join("ann");
      const went = travels(ann);
      rooms.link(ann).tamperDown = () => [];
      const calls = [ann.call("earn"), ann.call("go", { to: stops[0] }), ann.call("earn")].map(outcome);
      await rooms.step();
      rooms.link(ann).cut();
      for (const [place, to] of stops.entries()) {
        if (place > 0) transfer(rooms.room(stops[place - 1]), to);
        await rooms.advance(500);
      }
      await town.hibernate();
      rooms.link(ann).tamperDown = undefined;
      rooms.link(ann).restore();
      await rooms.advance(6000);
      expect(await Promise.all(calls)).toEqual(["ok", "ok", "travelled"]);
      expect(went).toEqual([stops.at(-1)]);
      expect(await rooms.settle(ann.call("earn"))).toBe(2);
    },
  );

  test("XR3: a reload by the old URL goes onward without waking that room, and replaces the older page", async () => {
    const { rooms, town, cave, story } = realm();
    const ann = await town.join("ann");
    rooms.link(ann).cut();
    transfer(town, "cave");
    await rooms.advance(500);
    transfer(cave, "tower");
    await rooms.advance(3000);
    await town.hibernate();
    const reloaded = await town.join("ann");
    expect(town.object.loaded).toBeUndefined();
    const codes = endings(ann);
    rooms.link(ann).restore();
    await rooms.advance(6000);
    expect({ name: reloaded.name, status: reloaded.status, older: codes }).toEqual({
      name: "tower",
      status: "connected",
      older: ["replaced"],
    });
    expect(story.filter((line) => /join|reconnect/.test(line))).toEqual(["town join ann"]);
  });

  test("XR3: a page that follows late does not take the seat back from a newer one that has gone further", async () => {
    const { rooms, town, cave } = realm();
    const ann = await town.join("ann");
    const codes = endings(ann);
    rooms.link(ann).cut();
    transfer(town, "cave");
    await rooms.advance(500);
    const newer = await town.join("ann");
    transfer(cave, "tower");
    await rooms.advance(500);
    rooms.link(ann).restore();
    await rooms.advance(6000);
    expect(codes.at(-1)).toBe("replaced");
    expect(newer).toMatchObject({ name: "tower", status: "connected" });
  });

  test("XR3: a call that is made again after travelled waits for the new room", async () => {
    const { rooms, town } = realm();
    const ann = await town.join("ann");
    const outcomes = [];
    const earn = async () => {
      while (outcomes.at(-1) !== "ok" && outcomes.length < 9) outcomes.push(await outcome(ann.call("earn")));
    };
    await rooms.settle(Promise.all([ann.call("go", { to: "cave" }), earn()]));
    expect(outcomes).toEqual(["travelled", "travelled", "ok"]);
  });

  test("XR3: a reload in the middle takes the frozen seat, and follows", async () => {
    const { rooms, town, story } = realm();
    await town.join("ann");
    rooms.link("town", "cave").delay(1000);
    transfer(town, "cave");
    const reloaded = await town.join("ann");
    await rooms.advance(3000);
    expect(reloaded.name).toBe("cave");
    expect(story.filter((line) => line.includes("join"))).toHaveLength(1);
  });

  test.each(["told", "cut off"])(
    "XR3: once the seat has ended, a room that was %s seats the player afresh",
    async (how) => {
      const { rooms, town, cave, story } = realm();
      const ann = await town.join("ann");
      transfer(town, "cave");
      await rooms.advance(500);
      transfer(cave, "tower");
      await rooms.advance(500);
      if (how === "cut off") for (const name of ["town", "cave"]) rooms.link(name, "tower").tamper = losesLetters;
      await rooms.settle(ann.leave());
      await rooms.advance(1000);
      const forwards = () => town.object.sql.exec("SELECT key FROM post_forwards").length;
      expect(forwards()).toBe(how === "told" ? 0 : 1);
      expect((await town.join("ann")).name).toBe("town");
      expect(story.slice(-2)).toEqual(["tower leave ann for good", "town join ann"]);
      expect(forwards()).toBe(0);
    },
  );

  test("XR3: late news of an earlier journey clears no later forward", async () => {
    const { rooms, town, cave } = realm();
    const first = await town.join("ann");
    transfer(town, "cave");
    await rooms.advance(500);
    rooms.link("town", "cave").tamper = losesLetters;
    await rooms.settle(first.leave());
    await town.join("ann");
    transfer(town, "tower");
    await rooms.advance(500);
    rooms.link("town", "cave").tamper = undefined;
    await rooms.advance(30_000);
    expect(mailOf(cave).letters).toBe(0);
    expect((await town.join("ann")).name).toBe("tower");
  });

  test("XR3: one that stays away for too long loses the seat, as anywhere", async () => {
    const { rooms, town, story } = realm();
    const ann = await town.join("ann");
    const codes = endings(ann);
    rooms.link(ann).cut();
    transfer(town, "cave");
    await rooms.advance(40_000);
    rooms.link(ann).restore();
    await rooms.advance(6000);
    expect(story.at(-1)).toBe("cave leave ann for good");
    expect(codes.at(-1)).toBe("seat_expired");
  });
});

describe("join arguments through a deploy", () => {
  const keyed = defineGame({ ...parts, joinArgs: { ...parts.joinArgs, key: t.int() } });

  async function aheadOfCave(args) {
    const { rooms, town, cave, story } = realm();
    cave.run(() => {});
    await town.redeploy(realmRules(story, {}, keyed));
    await town.join("ann");
    transfer(town, "cave", { args });
    await rooms.advance(3000);
    return { rooms, cave, story };
  }

  test("DP3: a new one waits for the destination's upgrade", async () => {
    const { rooms, cave, story } = await aheadOfCave({ key: 5 });
    expect(seated(cave)).toEqual([]);
    await cave.redeploy(realmRules(story, {}, keyed));
    await rooms.advance(10_000);
    expect(cave.run((room) => room.player("ann").args)).toEqual({ door: "", key: 5 });
  });

  test("DP2: a new one that is not given holds nobody up", async () => {
    const { cave } = await aheadOfCave({ door: "back" });
    expect(seated(cave)).toEqual(["ann"]);
  });

  test("DP3: one that a higher version has removed has the transfer refused", async () => {
    const { rooms, cave, story } = await aheadOfCave({ key: 5 });
    await cave.redeploy(realmRules(story, { version: 1 }));
    await rooms.advance(10_000);
    expect(story).toEqual(["town join ann", "town keep ann invalid_value"]);
  });
});

test("partial rules refuse the commands that they leave out", async () => {
  const { rooms, cave } = realm({}, { cave: { partial: true, commands: { earn: () => 7 } } });
  const ann = await cave.join("ann");
  expect(await rooms.settle(outcome(ann.call("go", { to: "town" })))).toBe("unknown_command");
  expect(await rooms.settle(ann.call("earn"))).toBe(7);
  expect(() => realm({ commands: { earn: () => 7 } })).toThrow(/commands.go must be a function/);
});
