import { t } from "edgeroom";
import { describe, expect, test } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { coin, coinRoom, dump, flat, hero, outcome, parts, thrown } from "./coin-room.js";

const item = { kind: t.enum(["axe", "rope"]) };
const base = { entities: { hero, coin: { ...coin, bag: t.list(t.struct(item)) } } };
const withCoin = (fields) => ({ entities: { hero, coin: { ...base.entities.coin, ...fields } } });
const withItem = (fields) => withCoin({ bag: t.list(t.struct({ ...item, ...fields })) });
const setCoin = (values) => (room) => Object.assign(room.first("coin"), values);

/** What a deploy adds, a use of it, and what the refusal then names. */
const ADDITIONS = {
  field: [withCoin({ shine: t.int({ default: 3 }) }), setCoin({ shine: 0 }), "coin.shine"],
  "optional field": [withCoin({ mark: t.optional(t.int()) }), setCoin({ mark: 0 }), "coin.mark"],
  member: [withItem({ wear: t.int() }), setCoin({ bag: [{ kind: "axe", wear: 1 }] }), "coin.bag[].wear"],
  "enum value": [withItem({ kind: t.enum(["axe", "rope", "map"]) }), setCoin({ bag: [{ kind: "map" }] }), '"map"'],
  type: [{ entities: { ...base.entities, chest: {} } }, (room) => room.spawn("chest"), "chest"],
  material: [{ materials: { ...parts.materials, glass: {} } }, (room) => room.world.set(0, 0, 0, "glass"), "glass"],
};

/** A room that has woken under a deploy which added something. */
async function deployed(added, options) {
  const sim = coinRoom({ world: flat, ...options }, base);
  sim.run((room) => room.spawn("coin", { value: 7, bag: [{ kind: "rope" }] }));
  await sim.deploy({ world: flat, ...options }, { ...base, ...added });
  await sim.act("mint");
  return sim;
}

describe.each(Object.keys(ADDITIONS))("DP2: rolling back an added %s", (kind) => {
  const [added, use, name] = ADDITIONS[kind];

  test("needs no migration while it holds no data, and calls none", async () => {
    for (const migrate of [undefined, () => null]) {
      const sim = await deployed(added, { migrate });
      await sim.deploy({ world: flat, migrate }, base);
      expect(sim.values()).toEqual([7, 1]);
      await sim.crash();
      expect(sim.run((room) => room.first("coin").bag)).toEqual([{ kind: "rope" }]);
    }
  });

  test.each(["hibernate", "crash"])(
    "is refused by name once it has been used (%s), and loses nothing",
    async (stop) => {
      const sim = await deployed(added);
      sim.run(use);
      await sim.step();
      await sim[stop]();
      await sim.deploy({ world: flat }, base);
      const before = dump(sim);
      expect(() => sim.values()).toThrow(expect.objectContaining({ code: "needs_migration" }));
      expect(() => sim.values()).toThrow(name);
      expect(dump(sim)).toEqual(before);
    },
  );

  test("goes through migrate once it has been used", async () => {
    const sim = await deployed(added);
    sim.run(use);
    const migrate = ({ type, fields }) => (type === "coin" ? { type, fields: { value: fields.value + 1 } } : null);
    await sim.deploy({ world: flat, migrate }, base);
    expect(sim.values()).toEqual([8, 2]);
  });
});

test("DP2: an old migrate that passes a used member through does not lose it", async () => {
  const options = { version: 1, migrate: (entity) => entity };
  const [added, use] = ADDITIONS.member;
  const sim = await deployed(added, options);
  sim.run(use);
  await sim.deploy({ world: flat, ...options }, base);
  expect(thrown(() => sim.values())).toBe("migration_failed");
  await sim.deploy({ world: flat, ...options }, { ...base, ...added });
  expect(sim.run((room) => room.first("coin").bag[0].wear)).toBe(1);
});

test("MM1: a parked room that does not open after a deploy holds no seat, and is listed as closed", async () => {
  const [added, use] = ADDITIONS.field;
  const sim = await deployed(added);
  sim.run((room) => room.setListing({ open: true }));
  sim.run(use);
  await sim.deploy({ world: flat }, base);
  expect(sim.object.lifecycle.hold({ playerId: "ann", tags: {} })).toBe(false);
  expect(sim.object.lifecycle.listing().open).toBe(false);
  await sim.deploy({ world: flat }, { ...base, ...added });
  expect(sim.object.lifecycle.hold({ playerId: "ann", tags: {} })).toBe(true);
  expect(sim.stats.bytesStored).toBeGreaterThan(0);
});

test("DP2: a setting at its default can be taken back", async () => {
  const sim = await deployed({ settings: { ...parts.settings, rounds: t.int({ default: 2 }) } });
  await sim.deploy({ world: flat }, base);
  expect(sim.run((room) => room.settings)).toEqual({ goal: 10 });
});

test.each([
  [withItem({ kind: t.enum(["axe", "cord"]) }), 'The value "rope" of coin.bag[].kind was removed'],
  [withItem({ kind: t.string() }), "coin.bag[].kind was retyped from enum to string"],
  [withCoin({ bag: t.list(t.struct(item), { max: 3 }) }), "coin.bag was narrowed to 3 items"],
])("ST6: a refusal says what changed, however deep (%#)", async (changed, problem) => {
  const sim = await deployed({});
  await sim.deploy({ world: flat }, changed);
  expect(() => sim.values()).toThrow(problem);
});

describe.each(["timer", "task"])("DP3: a stored %s", (kind) => {
  /** A room with `pay({ gold: 5, split: [{ share: 2 }] })` waiting, and a way to deploy other rules for it. */
  async function waiting() {
    const ran = [];
    const rulesOf = (args, options, name = "pay") => ({
      actions: { [name]: { args, run: (_room, given) => void ran.push(given) } },
      tasks: { [name]: { args, run: async (given) => void ran.push(given) } },
      ...options,
    });
    const args = { gold: t.int(), split: t.list(t.struct({ share: t.int() })) };
    const failing = { pay: { args, run: () => Promise.reject(new Error("Not yet.")) } };
    const sim = coinRoom(rulesOf(args, { tasks: failing, version: 1 }));
    const given = { gold: 5, split: [{ share: 2 }] };
    sim.run((room) => (kind === "timer" ? room.schedule(1000, "pay", given) : room.startTask("pay", given)));
    await sim.step(3);
    const before = sim.errors.length;
    async function deploy(nextArgs, options, name) {
      await sim.deploy(rulesOf(nextArgs, { version: 1, ...options }, name));
      sim.run(() => {});
      await sim.advance(60_000);
    }
    return { sim, ran, args, given, deploy, codes: () => sim.errors.slice(before).map(({ code }) => code) };
  }

  test.each([
    ["renamed", ({ split }) => [{ coins: t.int(), split }], "pay.gold"],
    ["renamed inside", ({ gold }) => [{ gold, split: t.list(t.struct({ part: t.int() })) }], "pay.split[].share"],
    ["narrowed", ({ split }) => [{ gold: t.int({ max: 3 }), split }], "pay.gold"],
    ["left without a rule", (args) => [args, {}, "other"], "no such"],
  ])("whose arguments were %s is reported and kept, and runs once they fit again", async (_, change, named) => {
    const { sim, ran, args, given, deploy, codes } = await waiting();
    await deploy(...change(args));
    expect({ ran, codes: codes() }).toEqual({ ran: [], codes: ["needs_migration"] });
    expect(sim.errors.at(-1).message).toContain(named);
    expect(sim.stats.parked).toBe(true);
    expect(sim.object.alarmAtMs).toBeUndefined();
    await deploy(args);
    expect(ran).toEqual([given]);
  });

  test("goes through migrateData when it does not fit, or is from an earlier version", async () => {
    for (const [name, version] of [
      ["coins", 1],
      ["gold", 2],
    ]) {
      const { ran, args, given, deploy, codes } = await waiting();
      const asked = [];
      const migrateData = (data, fromVersion) => {
        asked.push([data, fromVersion]);
        return { [name]: data.fields.gold * 100, split: [] };
      };
      await deploy({ [name]: t.int(), split: args.split }, { migrateData, version });
      expect(asked).toEqual([[{ kind, name: "pay", fields: given }, 1]]);
      expect({ ran, codes: codes() }).toEqual({ ran: [{ [name]: 500, split: [] }], codes: [] });
    }
  });

  test.each([
    ["drops it", () => null, [], 0],
    ["throws", () => JSON.parse("{"), ["migration_failed"], 1],
    ["leaves a value over", ({ fields }) => fields, ["migration_failed"], 1],
    ["forgets to return", () => {}, ["migration_failed"], 1],
  ])("does not run if migrateData %s", async (_, migrateData, logged, runsAfterRollback) => {
    const { ran, args, deploy, codes } = await waiting();
    await deploy({ coins: t.int() }, { migrateData });
    expect({ ran, codes: codes() }).toEqual({ ran: [], codes: logged });
    await deploy(args);
    expect(ran).toHaveLength(runsAfterRollback);
  });

  test("runs without an argument that was at its default and has been taken back", async () => {
    const { sim, ran, args, given, deploy, codes } = await waiting();
    await deploy({ ...args, bonus: t.int({ default: 3 }) });
    sim.run((room) => (kind === "timer" ? room.schedule(60_000, "pay", given) : room.startTask("pay", given)));
    await deploy(args);
    expect(ran.map(({ gold }) => gold)).toEqual([5, 5]);
    expect(codes()).toEqual([]);
  });

  test("that lacks a required argument goes through migrateData, and is kept if that is a reference", async () => {
    const { ran, args, given, deploy, codes } = await waiting();
    await deploy({ ...args, to: t.ref("coin") });
    expect({ ran, codes: codes() }).toEqual({ ran: [], codes: ["needs_migration"] });
    await deploy({ ...args, fee: t.int() }, { migrateData: ({ fields }) => ({ ...fields, fee: 2 }) });
    expect(ran).toEqual([{ ...given, fee: 2 }]);
  });

  test("that is kept goes with its closing room if it is a timer, and is waited for if it is a task", async () => {
    const { sim, ran, args, deploy } = await waiting();
    await deploy({ coins: t.int() });
    sim.run((room) => room.close());
    await sim.advance(10_000);
    expect(thrown(() => sim.values())).toBe(kind === "timer" ? "not_found" : "ok");
    if (kind === "timer") return;
    await deploy(args);
    expect({ runs: ran.length, room: thrown(() => sim.values()) }).toEqual({ runs: 1, room: "not_found" });
  });
});

test.each([
  [false, "schema_mismatch"],
  [true, "ok"],
])("DP1: a newer client waits for a room only if that is outdated (%s)", async (outdated, expected) => {
  const sim = coinRoom();
  const newer = coinRoom({}, base).object.rules;
  const network = Object.assign(sim.network("ann"), { terms: { outdated } });
  const joined = outcome(joinThrough(newer.game, network, {}));
  await sim.advance(60_000);
  await sim.redeploy(newer);
  expect(await sim.settle(joined)).toBe(expected);
});
