import { defineGame, defineRoom, RoomError, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { describe, expect, test } from "vitest";
import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import { writeEdit } from "../../src/room/world/diff.ts";
import { applyEdit } from "../../src/schema/edits.ts";
import { checkValue } from "../../src/schema/values.ts";
import { thrown, times } from "../room/coin-room.js";
import { diceOf } from "../simulator/dice.js";

const item = t.struct({ uuid: t.uuid(), count: t.int() });
const listed = { slots: t.list(item, { max: 400 }), gold: t.int() };
const mapped = {
  bag: t.map(item, { max: 400 }),
  stash: t.map(t.string(), { visibleTo: "owner" }),
  heat: t.map(t.fixed(), { volatile: true }),
  shelves: t.struct({ top: t.optional(t.map(t.bytes())) }),
};
const counts = t.map(t.int(), { default: { a: 1 } });
const game = defineGame({
  name: "packs",
  entities: { pack: { ...mapped, ...listed } },
  commands: { echo: { args: { counts }, returns: counts } },
  events: { tally: { counts } },
  input: { counts },
  settings: { counts },
  joinArgs: { counts },
});

const itemOf = (i, count = 1) => ({ uuid: `00000000-0000-7000-8000-${String(i).padStart(12, "0")}`, count });
const KEYS = ["__proto__", "constructor", "toJSON", "", "10", "2", "size", "😀"];

/** One pack with 200 items in a list and in a map. `sim.change` edits it and lets the frames arrive. */
function packRoom(options = {}) {
  const rules = defineRoom(game, {
    onCreate(room) {
      room.spawn("pack", { slots: times(200, itemOf), bag: new Map(times(200, (i) => [`item${i}`, itemOf(i)])) });
    },
    commands: {
      echo(room, _player, { counts }) {
        room.emit("tally", { counts });
        return counts;
      },
    },
    ...options,
  });
  const sim = testRoom(rules, { strict: true });
  const pack = (use) => sim.run((room) => use(room.first("pack"), room));
  return Object.assign(sim, {
    pack,
    fields: () => pack((entity, room) => room.fields(entity)),
    async change(use) {
      pack(use);
      await sim.step(2);
    },
  });
}

/** As lists, since the order of a map's keys is part of its value. */
const contents = ({ slots, bag }) => ({ slots, bag: [...bag] });
const assign = (edit) => (pack) => Object.assign(pack, { slots: edit(pack.slots) });

describe("changes by item", () => {
  test.each([
    ["setting a list's item", assign((slots) => slots.with(100, itemOf(999)))],
    ["appending", assign((slots) => [...slots, itemOf(999)])],
    ["inserting", assign((slots) => slots.toSpliced(3, 0, itemOf(999)))],
    ["removing", assign((slots) => slots.toSpliced(3, 1))],
    ["moving the first item to the end", assign(([first, ...rest]) => [...rest, first])],
    ["setting a map's key", (pack) => pack.bag.set("item100", itemOf(100, 2))],
    ["adding a key", (pack) => pack.bag.set("new", itemOf(999))],
    ["deleting a key", (pack) => pack.bag.delete("item3")],
    [
      "assigning a map with one difference",
      (pack) => Object.assign(pack, { bag: new Map(pack.bag).set("a", itemOf(1)) }),
    ],
    ["another field", (pack) => pack.gold++],
  ])("DT2: %s, among 200, costs under 100 B on the wire and 400 B in the journal", async (_what, change) => {
    const sim = packRoom();
    const ann = await sim.join("ann");
    await sim.step(2);
    const [before, old] = [sim.stats, { ...ann.first("pack") }];
    await sim.change(change);
    expect(sim.stats.bytesSent - before.bytesSent).toBeLessThan(100);
    expect(sim.stats.bytesWritten - before.bytesWritten).toBeLessThan(400);
    const expected = contents(sim.fields());
    const copy = ann.first("pack");
    expect(contents(copy)).toEqual(expected);
    const kept = new Set([...old.slots, ...old.bag.values()]);
    expect([...copy.slots, ...copy.bag.values()].filter((each) => !kept.has(each)).length).toBeLessThan(2);
    await sim.crash();
    expect(contents(sim.fields())).toEqual(expected);
  });

  test("DT2: a client that is behind, or comes back, ends up equal and keeps its unchanged items", async () => {
    const sim = packRoom({ limits: { unacknowledgedBytes: 200 } });
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    const kept = [ann, bob].map((client) => ({ ...client.first("pack") }));
    sim.link(ann).stall();
    sim.link(bob).cut();
    for (let i = 0; i < 40; i++) {
      await sim.change((pack) => assign((slots) => slots.toSpliced(i, 1))(pack).bag.set(`item${i}`, itemOf(i, 5)));
    }
    for (const client of [ann, bob]) sim.link(client).restore();
    await sim.advance(15_000);
    for (const [place, client] of [ann, bob].entries()) {
      expect(contents(client.first("pack"))).toEqual(contents(sim.fields()));
      expect(client.first("pack").bag.get("item199")).toBe(kept[place].bag.get("item199"));
      expect(client.first("pack").slots.at(-1)).toBe(kept[place].slots.at(-1));
    }
  });

  test("DT2: an edit that is made between a tick's commit and its checkpoint is applied once after a crash", async () => {
    let pack;
    const run = async () => void assign((slots) => [...slots, itemOf(slots.length)])(pack);
    const sim = packRoom({ tasks: { append: { args: {}, run } } });
    pack = sim.pack((entity) => entity);
    // A little longer than the wait for a checkpoint.
    for (let i = 0; i < 110; i++) {
      sim.run((room) => room.startTask("append"));
      await sim.step();
    }
    await sim.step(3);
    await sim.crash();
    expect(sim.fields().slots).toEqual(times(310, itemOf));
  });

  test("DT2: among equal items, such as empty slots, only the one that changed is a new object", async () => {
    const sim = packRoom();
    const ann = await sim.join("ann");
    await sim.change(assign(() => times(9, () => itemOf(0))));
    const old = ann.first("pack").slots;
    await sim.change(assign((slots) => slots.with(2, itemOf(1))));
    expect(ann.first("pack").slots.flatMap((each, place) => (each === old[place] ? [] : place))).toEqual([2]);
  });

  test("DT2, DS2: a new owner gets a private map as it is now, and nobody else any of it", async () => {
    const sim = packRoom();
    const [ann, bob] = [await sim.join("ann"), await sim.join("bob")];
    const frames = [];
    sim.link(bob).onFrame((bytes) => frames.push(Buffer.from(bytes)));
    await sim.change((pack, room) => room.setOwner(pack, "ann") ?? pack.stash.set("a", "old secret").set("b", "kept"));
    await sim.change((pack, room) => pack.stash.set("a", "new") && room.setOwner(pack, "bob"));
    await sim.change((pack) => pack.stash.set("c", "later"));
    expect(Object.fromEntries(bob.first("pack").stash)).toEqual({ a: "new", b: "kept", c: "later" });
    expect(ann.first("pack").stash).toBeUndefined();
    expect(Buffer.concat(frames).includes("old secret")).toBe(false);
  });

  /** Ann owns the pack, and is sent nothing while `meanwhile` runs. Gives the frames that she gets afterwards. */
  async function whileAnnIsBehind(meanwhile) {
    const sim = packRoom();
    const ann = await sim.join("ann");
    await sim.change((pack, room) => room.setOwner(pack, "ann"));
    await sim.advance(1000);
    sim.link(ann).stall();
    await sim.change((pack) => pack.gold++);
    await sim.advance(2500);
    const frames = [];
    sim.link(ann).onFrame((bytes) => frames.push(Buffer.from(bytes)));
    for (const change of meanwhile) await sim.change(change);
    sim.link(ann).restore();
    await sim.advance(1000);
    expect(ann.first("pack")).toMatchObject(sim.fields());
    return Buffer.concat(frames);
  }

  test("DS2, RP7: a client that is behind is not sent what another owner kept in a map meanwhile", async () => {
    const sent = await whileAnnIsBehind([
      (pack, room) => room.setOwner(pack, "bob"),
      (pack) => pack.stash.set("a", "secret"),
      (pack) => pack.stash.set("a", "wiped"),
      (pack, room) => room.setOwner(pack, "ann"),
    ]);
    expect(["secret", "wiped"].map((word) => sent.includes(word))).toEqual([false, true]);
  });

  test("DT2: one change that a client has missed still costs that item", async () => {
    const sent = await whileAnnIsBehind([(pack) => pack.bag.set("item7", itemOf(7, 2)), (pack) => pack.gold++]);
    expect(sent.length).toBeLessThan(200);
  });

  test("a client of edgeroom.1 gets lists whole, and no map", async () => {
    const sim = packRoom();
    await sim.step();
    const link = sim.network("old");
    const connect = link.connect.bind(link);
    link.connect = (_offered, events) => connect(["edgeroom.1"], events);
    const frames = [];
    link.onFrame((bytes) => frames.push(Buffer.from(bytes)));
    const old = await sim.settle(joinThrough(defineGame({ name: "packs", entities: { pack: listed } }), link, {}));
    await sim.change((pack) => assign((slots) => slots.slice(1))(pack).bag.set("unseen", itemOf(1)) && pack.gold++);
    expect(old.first("pack")).toMatchObject({ gold: 1, slots: sim.fields().slots });
    expect(frames.at(-1).length).toBeGreaterThan(199 * 36);
    for (const word of ["unseen", "item7", "shelves"]) expect(Buffer.concat(frames).includes(word)).toBe(false);
  });

  test("ST7: an older client's input works when its struct has gained a map or another member", async () => {
    const gameOf = (added) =>
      defineGame({ name: "g", entities: {}, input: { aim: t.struct({ x: t.int(), ...added }) } });
    const sim = testRoom(defineRoom(gameOf({ y: t.int(), marks: t.map(t.int()) }), {}));
    const link = sim.network("old");
    const connect = link.connect.bind(link);
    link.connect = (_offered, events) => connect(["edgeroom.1"], events);
    const old = await sim.settle(joinThrough(gameOf({}), link, {}));
    old.setInput({ aim: { x: 3 } });
    await sim.step(4);
    expect(sim.run((room) => room.player("old").input)).toEqual({ aim: { x: 3, y: 0, marks: new Map() } });
  });

  test.each(times(4, (i) => i + 1))("an edit turns any value into any other, seed %i", (seed) => {
    const { int, pick, chance } = diceOf(seed);
    const { spec } = t.map(t.struct({ n: t.int(), rows: t.optional(t.list(t.list(t.int()))) }));
    const some = (make) => times(int(0, 6), make);
    const entry = () => ({ n: int(0, 1), rows: chance(0.8) ? some(() => some(() => int(0, 2))) : undefined });
    const draw = () => checkValue(spec, new Map(some(() => [pick(KEYS), entry()])), "value");
    for (let run = 0; run < 500; run++) {
      const [before, after, writer] = [draw(), draw(), new ByteWriter()];
      writeEdit(writer, spec, before, after, "exact");
      const reader = new ByteReader(writer.view());
      expect([...applyEdit(reader, spec, before, "exact")]).toEqual([...after]);
      expect(reader.remaining).toBe(0);
    }
  });
});

describe("maps", () => {
  test("DT2: a live map rolls back with its handler, in its order", async () => {
    const sim = packRoom();
    const before = contents(sim.fields());
    const { stateBytes } = sim.object.loaded;
    sim.pack((pack, room) => {
      const { bag } = pack;
      const spoil = () => {
        bag.delete("item0");
        bag.set("item0", itemOf(1)).clear();
        throw new RoomError("spoiled");
      };
      expect(thrown(() => room.atomic(spoil))).toBe("spoiled");
      expect([...bag]).toEqual(before.bag);
    });
    expect(sim.object.loaded.stateBytes).toBe(stateBytes);
  });

  test("DT1: only an entity's own map in the room can be changed, and a copy of it stays as it was", async () => {
    const sim = packRoom();
    await sim.change((pack) => Object.assign(pack, { shelves: { top: { a: Uint8Array.of(1) } } }));
    const ann = await sim.join("ann");
    expect(() => ann.first("pack").bag.clear()).toThrow(/read-only/);
    sim.pack((pack, room) => {
      expect(() => pack.shelves.top.delete("a")).toThrow(/read-only/);
      pack.shelves.top.get("a")[0] = 9;
      expect(pack.shelves.top.get("a")).toEqual(Uint8Array.of(1));
      pack.bag.delete("item0");
      const [fields, twin] = [room.fields(pack), room.spawn("pack", { bag: pack.bag })];
      pack.bag.clear();
      expect([fields.bag.size, twin.bag.size]).toEqual([199, 199]);
      room.destroy(twin);
      expect(thrown(() => twin.bag.set("a", itemOf(1)))).toBe("stale_entity");
    });
  });

  test("FL5: a handler that changes one key pays for the length of the map", async () => {
    const run = (room) => void room.first("pack").heat.set("0", room.first("pack").heat.get("0") + 1);
    const sim = packRoom({ actions: { warm: { args: {}, run } } });
    const warmed = () => sim.pack(({ heat }) => heat.get("0"));
    await sim.change((pack) => Object.assign(pack, { heat: new Map(times(256, (i) => [`${i}`, 0])) }));
    sim.run((room) => void times(300, () => room.schedule(0, "warm")));
    while (warmed() === 0) await sim.step();
    expect(warmed(), "in the first tick").toBeLessThan(100);
    await sim.advance(1000);
    expect(warmed()).toBe(300);
  });

  test("FL8: a map's copies count towards the room's memory only while a rollback can need them", async () => {
    let outcome;
    const churn = (room) =>
      thrown(() => times(300, (i) => room.atomic(() => void room.first("pack").bag.set("item0", itemOf(0, i + 2)))));
    const sim = packRoom({
      limits: { stateBytes: 1 << 20, handlerBytes: 1 << 20 },
      onTick(room) {
        outcome ??= churn(room);
      },
    });
    await sim.join("ann");
    expect(outcome, "one handler after another").toBe("ok");
    expect(
      sim.run((room) => room.atomic(() => churn(room))),
      "all inside one",
    ).toBe("too_large");
  });

  test("a map that is full, a long key and a wrong value are refused by name", () => {
    packRoom().pack(({ stash }) => {
      expect(thrown(() => stash.set("k".repeat(513), ""))).toBe("invalid_value");
      expect(thrown(() => stash.set(1, ""))).toBe("invalid_value");
      expect(thrown(() => stash.set("a", 1))).toBe("invalid_value");
      for (let i = 0; i < 256; i++) stash.set(`${i}`, "");
      expect(() => stash.set("more", "")).toThrow("pack.stash may have at most 256 keys.");
      expect(stash.set("0", "still").size).toBe(256);
    });
  });

  test("any string is a key, in every place where a field can stand, and through storage", async () => {
    const given = new Map(KEYS.map((key, i) => [key, i]));
    const seen = {};
    const rules = defineRoom(game, {
      commands: {
        echo(room, _player, args) {
          room.emit("tally", args);
          room.schedule(60_000, "later", args);
          return args.counts;
        },
      },
      actions: { later: { args: { counts }, run: (room, args) => room.startTask("errand", args) } },
      tasks: {
        errand: {
          args: { counts },
          returns: counts,
          run: async (args) => args.counts,
          done(room, result) {
            const { args, input } = room.player("ann");
            Object.assign(seen, {
              task: result,
              settings: room.settings.counts,
              args: args.counts,
              input: input.counts,
            });
          },
        },
      },
    });
    const sim = testRoom(rules, { strict: true, settings: { counts: given } });
    const ann = await sim.join("ann", { args: { counts: given } });
    ann.onEvent("tally", (payload) => Object.assign(seen, { event: payload.counts }));
    ann.setInput({ counts: given });
    sim.run((room) => room.spawn("pack", { heat: given }));
    seen.result = await sim.settle(ann.call("echo", { counts: given }));
    await sim.hibernate();
    await sim.advance(61_000);
    Object.assign(seen, { client: ann.first("pack").heat, room: sim.run((room) => room.first("pack").heat) });
    expect(Object.keys(seen)).toHaveLength(8);
    for (const [place, map] of Object.entries(seen)) expect([...map], place).toEqual([...given]);
    expect(await sim.settle(ann.call("echo"))).toEqual(new Map([["a", 1]]));
  });

  test("ST6: a map's values widen without a migration, and narrowing it needs one", async () => {
    const rulesOf = (bag, options) =>
      defineRoom(defineGame({ name: "g", entities: { pack: { bag } } }), { ...options });
    const sim = testRoom(rulesOf(t.map(t.struct({ n: t.int() }))));
    const bag = () => sim.run((room) => Object.fromEntries(room.first("pack").bag));
    sim.run((room) => room.spawn("pack"));
    await sim.step();
    sim.run((room) => room.first("pack").bag.set("a", { n: 1 }));
    await sim.step();
    await sim.crash();
    await sim.redeploy(rulesOf(t.map(t.struct({ worn: t.bool(), n: t.float() }))));
    expect(bag()).toEqual({ a: { worn: false, n: 1 } });
    await sim.redeploy(rulesOf(t.map(t.int())));
    expect(thrown(bag)).toBe("needs_migration");
    const migrate = ({ type, fields }) => ({ type, fields: { bag: { a: fields.bag.get("a").n } } });
    await sim.redeploy(rulesOf(t.map(t.int()), { version: 1, migrate }));
    expect(bag()).toEqual({ a: 1 });
  });
});

test("FL5: a handler pays for the length of a list that it assigns", () => {
  const sim = packRoom();
  const workOf = (length) => {
    sim.pack(assign(() => times(length, itemOf)));
    const before = sim.object.loaded.workDone;
    sim.pack(assign((slots) => slots.with(0, itemOf(999))));
    return sim.object.loaded.workDone - before;
  };
  expect(workOf(400)).toBeGreaterThan(20 * workOf(4));
});
