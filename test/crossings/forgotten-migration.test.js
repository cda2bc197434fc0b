// A deploy renames a table's field, and forgets to migrate it. What runs meanwhile has nobody to try again for it.
import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom, testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";

const game = defineGame({ name: "arena", entities: { cup: {} }, messages: { score: {}, cheer: {} } });

function rulesWith(field, options) {
  const score = ({ tables }, by) => {
    const scored = tables.scores.get("ann")?.[field] ?? "";
    tables.scores.set("ann", { [field]: `${scored}${by} ` });
  };
  return defineRoom(game, {
    tables: { scores: { [field]: t.string() } },
    messages: { score: (room) => score(room, "letter") },
    actions: { later: { args: {}, run: (room) => score(room, "timer") } },
    tasks: { pay: { args: {}, run: async () => {}, done: (room) => score(room, "task") } },
    ...options,
  });
}

test.each([
  ["no migrateData", undefined],
  ["one that throws", () => JSON.parse("")],
])("DP3: a message, a timer and a task that meet a row with %s wait, and then run once", async (_how, migrateData) => {
  const rules = rulesWith("kills");
  const rooms = testRooms(() => rules);
  const [town, dungeon] = [rooms.room("town"), rooms.room("dungeon")];
  town.run((room) => room.tables.scores.set("ann", { kills: "first " }));
  await rooms.step();
  await town.redeploy(rulesWith("points", { migrateData }));

  dungeon.run((room) => room.send("town", "score", {}, { carry: [room.spawn("cup")] }));
  town.run((room) => {
    room.schedule(100, "later", {});
    room.startTask("pay", {});
  });
  await rooms.advance(20_000);
  expect(
    [town, dungeon].flatMap((sim) => sim.run((room) => room.all("cup"))),
    "the cup is in the mail",
  ).toEqual([]);
  expect(new Set(rooms.errors.map(({ where }) => where))).toEqual(
    new Set(["messages.score", "mail", "actions.later", "tasks.pay.done"]),
  );
  await town.crash();
  await rooms.advance(1000);

  const rename = ({ kind, fields }) => (kind === "row" ? { points: fields.kills } : fields);
  await town.redeploy(rulesWith("points", { migrateData: rename }));
  await rooms.advance(60_000);
  const { points } = town.run((room) => room.tables.scores.get("ann"));
  expect(points.trim().split(" ").sort()).toEqual(["first", "letter", "task", "timer"]);
  expect(town.run((room) => room.all("cup").length)).toBe(1);
});

test("DP3: a migration that fails says which fields the entity was stored with", async () => {
  const heroWith = (hero, options) => defineRoom(defineGame({ name: "arena", entities: { hero } }), options);
  const sim = testRoom(heroWith({ coins: t.int(), hp: t.int() }, {}));
  sim.run((room) => room.spawn("hero"));
  await sim.step();
  const migrate = ({ type, fields }) => ({ type, fields: { coins: fields.gold } });
  await sim.redeploy(heroWith({ coins: t.int(), hp: t.int() }, { version: 1, migrate }));
  expect(() => sim.run(() => {})).toThrow(/stored by version 0, with the fields coins, hp/);
});

test.each([
  ["a misspelt room", (room) => room.send("twon", "score", {}), /"twon" has refused a message.*no onUndelivered/],
  ["a message with no handler", (room) => room.send("town", "cheer", {}), /takes no message "cheer"/],
  ["a misspelt destination", (room) => room.transfer("ann", "cvae"), /"cvae" has refused.*no onTransferFailed/],
])("CM8: %s is logged as an error, unless a hook is told", async (_what, mistake, words) => {
  for (const hooks of [{}, { onUndelivered() {}, onTransferFailed() {} }]) {
    const rules = rulesWith("kills", hooks);
    const rooms = testRooms((name) => (["town", "dungeon"].includes(name) ? rules : undefined));
    await rooms.room("dungeon").join("ann");
    rooms.room("dungeon").run(mistake);
    await rooms.advance(1000);
    expect(rooms.errors.map(({ message }) => message)).toEqual(
      hooks.onUndelivered ? [] : [expect.stringMatching(words)],
    );
  }
});
