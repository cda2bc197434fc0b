import { defineGame, defineMove, defineRoom, t } from "edgeroom";
import { expect, test } from "vitest";

const game = (parts) => defineGame({ name: "g", entities: { a: {} }, ...parts });
const type = (fields) => game({ entities: { a: fields } });
const rules = (options) => defineRoom(game(), options);
const deep = (depth) => (depth === 1 ? t.int() : t.list(deep(depth - 1)));
const reserved = ["type", "id", "generation", "alive", "owner", "ownerId", "team", "$x", "toJSON", "constructor"];

test.each([
  ["min ≤ max", () => t.int({ min: 2, max: 1 })],
  ["whole min", () => t.int({ min: 0.5 })],
  ['no option "visibleto"', () => t.int({ visibleto: "owner" })],
  ["cannot be visibleTo", () => t.int({ visibleTo: "friends" })],
  ["The default of t.int()", () => t.int({ max: 1, default: 2 })],
  ...[0, Number.NaN, 1e300, 5e-324].map((step) => ["The step of t.fixed()", () => t.fixed({ step })]),
  ["both within", () => t.fixed({ max: Infinity })],
  ["The bits of t.angle()", () => t.angle({ bits: 31 })],
  ["The max of t.string()", () => t.string({ max: -1 })],
  ["different names", () => t.enum([])],
  ["different names", () => t.enum(["a", "a"])],
  ["Inside t.list()", () => t.list(t.int({ volatile: true }))],
  ["Inside t.struct()", () => t.struct({ a: t.int({ visibleTo: "owner" }) })],
  ["at least one field", () => t.struct({})],
  ["cannot be inside t.optional()", () => t.optional(t.optional(t.int()))],
  ["cannot be inside t.list()", () => t.list(t.trigger())],
  ...reserved.map((name) => [`a.${name} has a reserved name`, () => type({ [name]: t.int() })]),
  ["a.b must be a field", () => type({ b: t.int })],
  ["unknown type", () => type({ b: t.list(t.ref("nobody")) })],
  ["belongs in input", () => type({ b: t.trigger() })],
  ["part of a position", () => type({ x: t.position().x })],
  ["nested more than 8", () => type({ b: deep(9) })],
  ["more than 64 fields", () => type(Object.fromEntries(Array.from({ length: 65 }, (_, i) => [`f${i}`, t.int()])))],
  ["needs a name", () => game({ name: "" })],
  ["not an entity type", () => game({ avatar: "b" })],
  ['no option "command"', () => game({ command: {} })],
  ["cannot have visibleTo", () => game({ events: { e: { a: t.int({ visibleTo: "team" }) } } })],
  ["names its avatar", () => defineMove(game(), () => {})],
  ["needs a game from defineGame", () => defineRoom({}, {})],
  ["commands.go must be a function", () => defineRoom(game({ commands: { go: {} } }), {})],
  ["cannot be async", () => rules({ onTick: async () => {} })],
  ["tickRate must be", () => rules({ tickRate: 61 })],
  ['visible has no option "b"', () => rules({ visible: { b: () => true } })],
  ["interest.radius must be", () => rules({ interest: {} })],
])("definition %# is refused with: %s", (words, define) => {
  expect(define).toThrow(
    expect.objectContaining({ code: "invalid_definition", message: expect.stringContaining(words) }),
  );
});
