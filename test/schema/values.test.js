import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";

const SAFE = Number.MAX_SAFE_INTEGER;
const UUID = "0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b";
const ref = (id, generation = 1, type = "thing") => ({ type, id, generation });
const nested = t.list(t.struct({ at: t.fixed({ step: 0.5 }), tag: t.optional(t.bytes()), n: t.int({ default: 4 }) }));

function roomWith(fields, echoed = t.int()) {
  const commands = { echo: { args: { value: echoed }, returns: echoed } };
  const game = defineGame({ name: "fields", entities: { thing: fields }, commands });
  return testRoom(defineRoom(game, { commands: { echo: (_room, _player, { value }) => value } }));
}

// Each case is the value given, and where they differ what the room holds and what a client sees.
test.each([
  ["bool", t.bool(), false, [[true], [false]]],
  ["int", t.int(), 0, [[-1], [2 ** 30], [SAFE], [-SAFE], [-SAFE + 1], [-0, 0]]],
  ["ranged int", t.int({ min: 3, max: 9 }), 3, [[9], [3]]],
  ["fixed", t.fixed(), 0, [[1.5], [-0.02, -0.02, -1 / 64], [-0.001, -0.001, 0], [2 ** 46], [-(2 ** 46)]]],
  ["stepped fixed", t.fixed({ step: 0.1, min: -0.97, max: 0.97 }), 0, [[0.31, 0.31, 0.3], [0.97], [-0.97]]],
  ["float", t.float({ default: 0.1 }), 0.1, [[Math.PI], [Number.MAX_VALUE], [-Number.MAX_VALUE], [5e-324]]],
  [
    "angle",
    t.angle({ bits: 2 }),
    0,
    [
      [1.5, 1.5, Math.PI / 2],
      [3, 3, -Math.PI],
      [4.7, 4.7, -Math.PI / 2],
      [-7, -7, 0],
    ],
  ],
  ["string", t.string({ max: 3 }), "", [["😀😀😀"], ["\uFEFF\0é"], [""]]],
  ["long string", t.string({ default: "hi" }), "hi", [["x".repeat(1024)]]],
  ["bytes", t.bytes({ max: 2 }), new Uint8Array(), [[Uint8Array.of(0, 255)], [new Uint8Array()]]],
  ["enum", t.enum(["a", "b", "c"], { default: "b" }), "b", [["c"], ["a"]]],
  ["uuid", t.uuid({ default: UUID }), UUID, [[UUID.replace("0", "F"), UUID.replace("0", "f")]]],
  ["ref", t.ref("thing"), null, [[ref(0)], [ref(2 ** 32 - 1, 2 ** 32 - 1)], [null]]],
  [
    "list",
    nested,
    [],
    [[[{ at: 0.7 }], [{ at: 0.7, n: 4 }], [{ at: 0.5, n: 4 }]], [[{ at: 1, n: 2, tag: Uint8Array.of(7) }]], [[]]],
  ],
  ["optional", t.optional(t.int({ default: 2 })), 2, [[0], [undefined], [5]]],
])("a %s field keeps its values as a delta, in a snapshot and through a crash", async (name, field, initial, cases) => {
  const sim = roomWith({ value: field }, name === "ref" ? undefined : field);
  const ann = await sim.join("ann");
  expect(sim.run((room) => room.spawn("thing").value)).toEqual(initial);
  await sim.step(2);
  expect(ann.first("thing").value).toEqual(initial);
  for (const [given, held = given, seen = held] of cases) {
    sim.run((room) => Object.assign(room.first("thing"), { value: given }));
    await sim.step(2);
    expect(ann.first("thing").value).toEqual(seen);
    if (name !== "ref" && given !== undefined)
      expect(await sim.settle(ann.call("echo", { value: given }))).toEqual(held);
    await sim.crash();
    await sim.advance(1000);
    expect([sim.run((room) => room.first("thing").value), ann.first("thing").value]).toEqual([held, seen]);
  }
  expect(ann.stats.rejected).toEqual({});
});

test("all 64 fields of a type can change, alone or together", async () => {
  const names = Array.from({ length: 64 }, (_, i) => `f${i}`);
  const sim = roomWith(Object.fromEntries(names.map((name) => [name, t.int()])));
  const ann = await sim.join("ann");
  const thing = sim.run((room) => room.spawn("thing", {}, { team: "red" }));
  for (const changed of [[], ["f63"], ["f6", "f7"], names]) {
    sim.run(() => changed.map((name) => thing[name]--));
    await sim.step(2);
    expect(ann.first("thing")).toEqual(thing.toJSON());
  }
});

test("only the wire is rounded, so small steps add up", async () => {
  const sim = roomWith(t.body());
  const ann = await sim.join("ann");
  const thing = sim.run((room) => room.spawn("thing"));
  for (let i = 0; i < 100; i++) await sim.step(sim.run(() => Object.assign(thing, { x: thing.x + 0.007 })) && 1);
  await sim.step();
  expect(thing.x).toBeCloseTo(0.7, 12);
  expect(ann.first("thing")).toMatchObject({ x: 45 / 64, vx: 0, yaw: 0, grounded: false });
});

test("a value cannot be changed in place, through the field or through what was given", () => {
  const given = { list: [{ at: 1 }], bytes: Uint8Array.of(1) };
  const thing = roomWith({ list: nested, bytes: t.bytes() }).run((room) => room.spawn("thing", given));
  given.list[0].at = given.bytes[0] = thing.bytes[0] = 9;
  expect(() => thing.list.push({ at: 2 })).toThrow(TypeError);
  expect(() => thing.list[0].at++).toThrow(TypeError);
  expect([thing.list[0].at, thing.bytes[0]]).toEqual([1, 1]);
});

test.each([
  ["bool", t.bool(), [1, "true", null]],
  ["int", t.int(), [0.5, SAFE + 1, Number.NaN, "1", 1n, null]],
  ["ranged int", t.int({ min: 0, max: 9 }), [-1, 10]],
  ["fixed", t.fixed({ max: 1 }), [1.001, -Infinity, Number.NaN]],
  ["float", t.float(), [Infinity, Number.NaN, [1]]],
  ["angle", t.angle(), [Infinity]],
  ["string", t.string({ max: 2 }), ["abc", "\ud800", 1]],
  ["bytes", t.bytes({ max: 1 }), [new Uint8Array(2), [1]]],
  ["enum", t.enum(["a"]), ["b", 0]],
  ["uuid", t.uuid(), ["", `${UUID}\n`]],
  ["ref", t.ref("thing"), [ref(0, 1, "other"), ref(-1), ref(SAFE), ref(0, 2 ** 32), 0]],
  ["list", t.list(t.int(), { max: 2 }), [[1, 2, 3], ["1"], new Array(1), "12"]],
  ["struct", t.struct({ a: t.int() }), [{}, { a: 1, b: 2 }, [], null]],
  ["optional", t.optional(t.int()), ["1"]],
])("a %s field refuses what is outside its type, naming itself", (_name, field, values) => {
  const sim = roomWith({ value: field });
  const thing = sim.run((room) => room.spawn("thing"));
  const before = thing.value;
  const refusal = expect.objectContaining({ code: "invalid_value", message: expect.stringContaining("thing.value") });
  for (const value of values) {
    expect(() => sim.run(() => Object.assign(thing, { value }))).toThrow(refusal);
    expect(() => sim.run((room) => room.spawn("thing", { value }))).toThrow(refusal);
  }
  expect(sim.run((room) => room.all("thing").map(({ value }) => value))).toEqual([before]);
});

test("DS2: the refusal of a private field's value does not show it", () => {
  const sim = roomWith({ code: t.int({ max: 9, visibleTo: "server" }) });
  expect(() => sim.run((room) => room.spawn("thing", { code: 4711 }))).toThrow(/^thing\.code\D*$/);
});
