import { describe, expect, test } from "vitest";
import { move } from "../../src/sandbox/movement.ts";
import { COIN_RETURN_MS } from "../../src/sandbox/rules.ts";
import { COINS, LAKE, LAVA, SPAWN_POINT } from "../../src/sandbox/village.ts";
import { heroNamed, openSandbox, refused } from "./play.js";

const LAWN = [-22.5, 0, -15.5];
const DOORSTEP = [-30, 0, -25];

describe("building", () => {
  test("a block that one player builds or digs reaches the other, and survives a crash", async () => {
    const { sim, ann, bob, call, place, until, materialAt } = await openSandbox();
    await place(ann, LAWN);
    await call(ann, "build", { x: -20, y: 0, z: -15, block: "brick" });
    await call(ann, "dig", { x: -21, y: -1, z: -15 });
    await until(() => bob.world.get(-20, 0, -15)?.name === "brick" && bob.world.get(-21, -1, -15)?.name === "air");
    await sim.crash();
    expect([materialAt(-20, 0, -15), materialAt(-21, -1, -15)]).toEqual(["brick", "air"]);
  });

  test("out of reach, inside someone, in the door's frame and at the bottom of the world, it is refused", async () => {
    const { ann, bob, call, place } = await openSandbox();
    await place(ann, DOORSTEP);
    await place(bob, [-27.5, 0, -24.5]);
    await refused(call(ann, "build", { x: -30, y: 0, z: -12, block: "brick" }), "too_far");
    await refused(call(ann, "dig", { x: -30, y: -1, z: -12 }), "too_far");
    await refused(call(ann, "build", { x: -28, y: 1, z: -25, block: "brick" }), "occupied");
    await refused(call(ann, "build", { x: -30, y: -1, z: -24, block: "brick" }), "occupied");
    await refused(call(ann, "dig", { x: -30, y: 3, z: -24 }), "nothing_there");
    await refused(call(ann, "dig", { x: -32, y: 1, z: -27 }), "protected");
    await refused(call(ann, "build", { x: -30, y: 1, z: -27, block: "brick" }), "protected");
    await refused(call(ann, "build", { x: -30, y: 3, z: -24, block: "lava" }), "invalid_value");
  });

  test("digging straight down stops above the bottom of the world", async () => {
    const { sim, ann, call, place } = await openSandbox();
    await place(ann, LAWN);
    for (let y = -1; y > -16; y--) {
      await call(ann, "dig", { x: -23, y, z: -16 });
      await sim.step(6);
    }
    await refused(call(ann, "dig", { x: -23, y: -16, z: -16 }), "protected");
    await call(ann, "goHome");
    expect(ann.avatar.y).toBeGreaterThan(0);
  });

  test("a hole in the lake's bed fills with water", async () => {
    const { ann, call, place, materialAt } = await openSandbox();
    await place(ann, [LAKE.x + 2.5, -4, LAKE.z + 0.5]);
    expect(materialAt(LAKE.x, -6, LAKE.z)).toBe("sand");
    await call(ann, "dig", { x: LAKE.x, y: -6, z: LAKE.z });
    expect(materialAt(LAKE.x, -6, LAKE.z)).toBe("water");
  });
});

test("every command has a rate, which holds back only that player and recovers", async () => {
  const { sim, ann, bob, call } = await openSandbox();
  const far = { x: 100, y: 0, z: 100 };
  const commands = {
    build: { ...far, block: "brick" },
    dig: far,
    swing: { door: ann.first("door") },
    take: { coin: ann.first("coin") },
    shoot: { at: far },
    throwSnowball: { direction: far },
    board: { boat: ann.first("boat") },
    disembark: {},
    say: { text: "hello" },
    rename: { name: "Anna" },
    goHome: {},
  };
  const outcome = (client, name) => client.call(name, commands[name]).catch((error) => error.code);
  for (const name of Object.keys(commands)) {
    const flood = await sim.settle(Promise.all(Array.from({ length: 20 }, () => outcome(ann, name))));
    expect(flood[0], name).not.toBe("too_fast");
    expect(flood.at(-1), name).toBe("too_fast");
    expect(await sim.settle(outcome(bob, name)), name).not.toBe("too_fast");
  }
  await sim.advance(2000);
  await call(ann, "say", { text: "again" });
});

test("VX4: the door bars the way until it is opened, and opening it leaves its frame", async () => {
  const { sim, ann, bob, call, place, until, materialAt } = await openSandbox();
  await refused(call(bob, "swing", { door: bob.first("door") }), "too_far");
  await place(ann, DOORSTEP);
  ann.setInput({ dz: -1 });
  await sim.step(30);
  expect(ann.avatar.z).toBeCloseTo(-25.7, 1);

  await call(ann, "swing", { door: ann.first("door") });
  await until(() => ann.avatar.z < -29);
  expect(bob.first("door").open).toBe(true);
  expect([materialAt(-32, 1, -27), materialAt(-30, 3, -27)]).toEqual(["planks", "planks"]);

  await place(bob, [-30, 0, -26.5]);
  await refused(call(bob, "swing", { door: bob.first("door") }), "occupied");
});

test("DS2, CM7: a coin pays one player, in private, and comes back though the room hibernated", async () => {
  const { sim, ann, bob, call, place, until } = await openSandbox();
  const coinAt = (client) => client.all("coin").find((coin) => coin.value === 5);
  await refused(call(ann, "take", { coin: coinAt(ann) }), "too_far");
  await place(ann, [-30.5, 0, -31]);
  await place(bob, [-29.5, 0, -31]);
  const race = [ann, bob].map((client) => client.call("take", { coin: coinAt(client) }).catch((error) => error.code));
  expect(await sim.settle(Promise.all(race))).toEqual([5, "stale_entity"]);
  expect([ann.avatar.gold, bob.avatar.gold, heroNamed(bob, "Ann").gold]).toEqual([5, 0, undefined]);
  expect(coinAt(bob)).toBeUndefined();

  await sim.advance(COIN_RETURN_MS - 2000);
  await sim.hibernate();
  expect(coinAt(bob)).toBeUndefined();
  await sim.advance(2000);
  await until(() => coinAt(bob));
  expect(bob.all("coin")).toHaveLength(COINS.length);
});

test("lava sends a hero home, on top of whatever was built there", async () => {
  const { sim, ann, place, until } = await openSandbox();
  sim.run((room) =>
    room.world.fill([SPAWN_POINT.x - 3, 0, SPAWN_POINT.z - 3], [SPAWN_POINT.x + 3, 20, SPAWN_POINT.z + 3], "brick"),
  );
  await place(ann, [LAVA.x, 3, LAVA.z]);
  await until(() => ann.avatar.z > SPAWN_POINT.z - 3);
  expect(ann.avatar.y).toBe(21);
});

describe("the tag shot", () => {
  const chest = ({ x, y, z }) => ({ x, y: y + 1, z });

  test("hits a running target where a lagging shooter saw it", async () => {
    const { sim, ann, bob, call, place } = await openSandbox();
    await place(ann, [20, 0, 30]);
    await place(bob, [5, 0, 20]);
    sim.link(ann).delay(100, 0);
    await sim.advance(3000);
    bob.setInput({ dx: 1 });
    await sim.advance(2500);
    const seen = ann.pose(heroNamed(ann, "Bob"));
    expect(sim.run((room) => room.player("bob").avatar.x) - seen.x).toBeGreaterThan(0.6);
    expect(await call(ann, "shoot", { at: chest(seen) })).toBe(true);
    expect(ann.avatar.tags).toBe(1);

    const now = ann.pose(heroNamed(ann, "Bob"));
    expect(await call(ann, "shoot", { at: chest({ ...now, x: now.x + 1.2 }) })).toBe(false);
  });

  test("is stopped by glass and by range, and needs a direction", async () => {
    const { sim, ann, bob, call, place } = await openSandbox();
    const shootBob = async () => {
      await sim.advance(1000);
      return call(ann, "shoot", { at: chest(ann.pose(heroNamed(ann, "Bob"))) });
    };
    await place(ann, [20, 0, 30]);
    await place(bob, [20, 0, 20]);
    expect(await shootBob()).toBe(true);
    sim.run((room) => room.world.fill([18, 0, 25], [22, 3, 25], "glass"));
    expect(await shootBob()).toBe(false);
    await place(bob, [90, 0, 30]);
    expect(await shootBob()).toBe(false);
    await refused(call(ann, "shoot", { at: { x: 20, y: 1.62, z: 30 } }), "bad_aim");
  });
});

test("chat and names arrive as one line of text, and blank ones are refused", async () => {
  const { sim, ann, bob, call, until } = await openSandbox();
  const heard = [];
  bob.onEvent("said", ({ name, text }) => heard.push(`${name}: ${text}`));
  await call(ann, "rename", { name: " <b>Ann</b>\u202e " });
  await call(ann, "say", { text: "two\nlines" });
  await until(() => heard.length > 0);
  expect(heard).toEqual(["<b>Ann</b>: two lines"]);
  await refused(call(ann, "say", { text: " \n " }), "blank");
  await refused(call(ann, "rename", { name: "" }), "blank");

  const long = await sim.join("long", { name: `x${"🦊".repeat(20)}`, move });
  expect(long.avatar.name).toBe(`x${"🦊".repeat(11)}`);
});

test("a name or a line that shows nothing is blank, and one that shows something keeps its joiners", async () => {
  const { sim, ann, call } = await openSandbox();
  const spaces = ["   ", "\u00a0\u3000", "\u0000\u001b\u0085", "\u2800"];
  const zeroWidth = ["\u200b", "\u200d\u2060\ufeff", "\u00ad", "\u202e", "\ufe0f", "\u0301", "\u{e0041}"];
  const fillers = ["\u3164", "\u115f\u1160", "\uffa0", "\u200b \u3164"];
  for (const blank of [...spaces, ...zeroWidth, ...fillers]) {
    await refused(call(ann, "rename", { name: blank }), "blank");
    await refused(call(ann, "say", { text: blank }), "blank");
    await sim.advance(5000);
  }
  expect((await sim.join("ghost", { name: "\u200b\u3164", move })).avatar.name).toBe("Guest");

  for (const name of ["👩\u200d🚀", "می\u200cروم", "."]) {
    await call(ann, "rename", { name });
    expect(ann.avatar.name).toBe(name);
  }
});

test("a dropped player shows as away, and a leaving one takes their hero along", async () => {
  const { sim, ann, bob, until } = await openSandbox();
  await until(() => heroNamed(ann, "Bob"));
  sim.link(bob).cut();
  await until(() => heroNamed(ann, "Bob").away);
  sim.link(bob).restore();
  await until(() => !heroNamed(ann, "Bob").away);
  await sim.settle(bob.leave());
  await until(() => !heroNamed(ann, "Bob"));
  expect(ann.all("hero")).toEqual([ann.avatar]);
});
