import { t } from "edgeroom";
import { expect, test } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { unpack } from "../../src/base/unpack.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import { CONSTANTS, Store } from "../../src/storage/store.ts";
import { coin, coinRoom, coinRules, dump, endings, flat, hero, outcome, parts, thrown } from "./coin-room.js";

const withCoin = (fields) => ({ entities: { hero, coin: fields } });
const { label: _, ...unlabelled } = coin;
const firstCoin = (sim) => sim.run((room) => room.first("coin")?.toJSON());

/** Stores a coin, in a page or only in the journal, and has the next boot run other rules. */
async function upgrade(where, options, changed, oldOptions) {
  const sim = coinRoom({ world: flat, ...oldOptions }, {}, { settings: { goal: 11 } });
  sim.run((room) => {
    room.spawn("coin", { x: 1.2345, value: 7, label: "old" }, { owner: "ann" });
    room.world.set(0, 0, 0, "wood");
  });
  await sim.step();
  await (where === "a page" ? sim.hibernate() : sim.crash());
  await sim.deploy({ world: flat, ...options }, changed);
  return sim;
}

for (const where of ["a page", "the journal"]) {
  test(`ST6: adding, reordering and widening need no migration of ${where}`, async () => {
    const fields = { shine: t.int({ default: 3 }), label: t.optional(t.string({ max: 99 })), value: t.float() };
    const sim = await upgrade(
      where,
      {},
      {
        entities: { chest: {}, coin: { ...fields, ...t.position() }, hero },
        materials: { glass: {}, wood: { opaque: true }, stone: { solid: true } },
        settings: { rounds: t.int({ default: 2 }), goal: t.int() },
      },
    );
    for (let boot = 0; boot < 2; boot++) {
      expect(firstCoin(sim)).toMatchObject({ id: 0, ownerId: "ann", x: 1.2345, value: 7, label: "old", shine: 3 });
      expect(sim.run(({ world }) => world.get(0, 0, 0))).toMatchObject({ name: "wood", solid: false, opaque: true });
      expect(sim.run((room) => room.settings)).toEqual({ rounds: 2, goal: 11 });
      await sim.crash();
    }
  });

  test.each([
    ["coin.label", withCoin(unlabelled)],
    ["coin.value", withCoin({ ...coin, value: t.string({ max: 3 }) })],
    ["coin.value", withCoin({ ...coin, value: t.int({ min: 0, max: 50 }) })],
    ["settings.goal", { settings: {} }],
    ["wood", { materials: { stone: {} } }],
  ])(`ST6: losing %s is refused by name, and ${where} is left for the old rules`, async (name, changed) => {
    const sim = await upgrade(where, {}, changed);
    const before = dump(sim);
    await expect(sim.join("bob")).rejects.toMatchObject({
      code: "needs_migration",
      message: expect.stringContaining(name),
    });
    expect(dump(sim)).toEqual(before);
    await sim.deploy({ world: flat });
    expect(firstCoin(sim).label).toBe("old");
  });

  test(`ST6: migrate converts each entity of ${where} once, and a dropped material stays in the world`, async () => {
    const seen = [];
    const migrate = ({ type, fields: { label, ...fields } }, from) => {
      seen.push([type, label, from]);
      return { type, fields: { ...fields, value: `${label}${fields.value}` } };
    };
    const changed = { ...withCoin({ ...unlabelled, value: t.string({ max: 9 }) }), materials: { stone: {} } };
    const sim = await upgrade(where, { version: 1, migrate }, changed);
    expect(firstCoin(sim)).toMatchObject({ id: 0, generation: 1, ownerId: "ann", value: "old7" });
    await sim.crash();
    expect([firstCoin(sim).value, sim.run(({ world }) => world.get(0, 0, 0).name)]).toEqual(["old7", "wood"]);
    expect(seen).toEqual([["coin", "old", 0]]);
  });

  test.each([
    ["throws", (entity) => entity.missing.field],
    ["returns nothing", () => {}],
    ["names no type", ({ fields }) => ({ type: "gem", fields })],
    ["gives a bad value", ({ type }) => ({ type, fields: { value: 101 } })],
  ])(`ST6: a migrate that %s leaves ${where} alone`, async (_, migrate) => {
    const sim = await upgrade(where, { version: 1, migrate });
    const before = dump(sim);
    expect([await outcome(sim.join("bob")), dump(sim)]).toEqual(["migration_failed", before]);
  });
}

test("ST6: an entity that migrate drops keeps its key from being used again", async () => {
  const sim = await upgrade("a page", { version: 1, migrate: () => null });
  expect(firstCoin(sim)).toBeUndefined();
  await sim.advance(40_000);
  expect(sim.run((room) => room.spawn("coin").toJSON())).toMatchObject({ id: 0, generation: 2 });
});

test("ST6: rules of an older version do not open a newer room", async () => {
  const sim = await upgrade("a page", { version: 1 }, {}, { version: 2 });
  expect(thrown(() => firstCoin(sim))).toBe("newer_version");
});

test("ST6: a player keeps an avatar whose type was renamed", async () => {
  const sim = coinRoom();
  await sim.call(await sim.join("ann"), "earn");
  const migrate = ({ fields }) => ({ type: "knight", fields });
  await sim.deploy({ version: 1, migrate }, { entities: { knight: hero, coin }, avatar: "knight" });
  expect((await sim.join("ann")).avatar).toMatchObject({ type: "knight", gold: 1 });
});

test("ST6, CM7: a stored timer's arguments follow its action by name, and it outlasts a refused deploy", async () => {
  const sim = coinRoom();
  sim.run((room) => room.schedule(60_000, "mint", { value: 5 }));
  await sim.deploy({}, withCoin(unlabelled));
  await sim.advance(120_000);
  const args = { label: t.string({ max: 8 }), value: t.int() };
  await sim.deploy({ actions: { mint: { args, run: (room, values) => room.spawn("coin", values) } } });
  await sim.advance(3_600_000);
  expect(sim.hooks("onBoot")).toHaveLength(2);
  expect(sim.values()).toEqual([5]);
});

test("ST7, EP5: new code wakes to an old socket, whose client goes on by name after a snapshot", async () => {
  const sim = coinRoom({ onCreate: (room) => void room.spawn("coin", { value: 4 }) });
  const ann = await sim.join("ann");
  const [held, codes] = [ann.first("coin"), endings(ann)];
  await sim.deploy(
    {},
    {
      entities: { chest: {}, coin: { shine: t.int(), ...coin }, hero },
      input: { dz: t.int(), ...parts.input },
    },
  );
  await sim.call(ann, "take", { coin: held });
  sim.run((room) => room.spawn("chest"));
  expect(await sim.call(ann, "earn")).toBe(5);
  expect([ann.stats.snapshots, codes, held.alive]).toEqual([2, [], false]);
  await sim.crash();
  expect(await sim.call(ann, "earn")).toBe(6);
});

test("ST7: an incompatible client is told the field, on an old socket and on joining, and takes no seat", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const closed = new Promise((resolve) => ann.on("status", (_status, error) => resolve(error)));
  await sim.deploy({ version: 1, migrate: (entity) => entity }, withCoin(unlabelled));
  sim.run(() => {});
  const mismatch = { code: "schema_mismatch", message: expect.stringContaining("coin.label") };
  expect(await sim.settle(closed)).toMatchObject(mismatch);
  await expect(sim.settle(joinThrough(coinRules().game, sim.network("bob"), {}))).rejects.toMatchObject(mismatch);
  await sim.step(2);
  expect(sim.run((room) => room.players)).toEqual([]);
});

test("CM2: calls made under limits that a deploy has lowered are still answered", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  await sim.deploy({ limits: { unansweredCommands: 2, messageBytes: 1000 } });
  const calls = [ann.call("script", { padding: new Uint8Array(2000) }), ...[1, 2, 3, 4].map(() => ann.call("earn"))];
  expect(await sim.settle(Promise.all(calls.map(outcome)))).toEqual(["too_large", "ok", "ok", "ok", "ok"]);
  expect(ann.avatar.gold).toBe(4);
});

test.each([
  [1, "newer_format"],
  [2, "newer_version"],
])(
  "ST5: a room of version %i with a kind of field from a later release gives %s, and is untouched",
  async (version, code) => {
    const sim = await upgrade("a page", { version: 1, migrate: (entity) => entity }, {}, { version });
    const { meta } = new Store(sim.object.sql);
    const constants = unpack(meta.read(CONSTANTS).bytes, "corrupt");
    const definition = unpack(constants.definition, "corrupt");
    definition.entities[1].fields.push({ name: "bag", kind: "tensor" });
    meta.write(CONSTANTS, pack({ ...constants, definition: pack(definition) }));
    const before = dump(sim);
    expect(thrown(() => firstCoin(sim))).toBe(code);
    expect(dump(sim)).toEqual(before);
  },
);
