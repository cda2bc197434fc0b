// A deploy renames a table's field, and forgets to migrate it. What runs meanwhile has nobody to try again for it.
import { defineGame, defineRoom, RoomError, t } from "edgeroom";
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

const rename = ({ kind, fields }) => (kind === "row" ? { points: fields.kills } : fields);

/** A town with a row that its rules cannot read. `mend` deploys the migration. */
async function unmigratedTown(options) {
  const rules = rulesWith("kills", options);
  const rooms = testRooms(() => rules, { strict: false });
  const town = rooms.room("town");
  town.run((room) => room.tables.scores.set("ann", { kills: "first " }));
  await rooms.step();
  await town.redeploy(rulesWith("points", options));
  return { rooms, town, mend: () => town.redeploy(rulesWith("points", { ...options, migrateData: rename })) };
}

const readRow = ({ tables }) => void tables.scores.get("ann");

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

  await town.redeploy(rulesWith("points", { migrateData: rename }));
  await rooms.advance(60_000);
  const { points } = town.run((room) => room.tables.scores.get("ann"));
  expect(points.trim().split(" ").sort()).toEqual(["first", "letter", "task", "timer"]);
  expect(town.run((room) => room.all("cup").length)).toBe(1);
});

test("DP3: timers that have waited for a deploy fire in the order of their times", async () => {
  const fired = [];
  const run = (room, { delayMs }) => {
    readRow(room);
    fired.push(delayMs);
  };
  const { rooms, town, mend } = await unmigratedTown({ actions: { later: { args: { delayMs: t.int() }, run } } });
  town.run((room) => [3000, 2000, 1000].map((delayMs) => room.schedule(delayMs, "later", { delayMs })));
  await rooms.advance(20_000);
  await town.hibernate();
  town.run(() => {});
  await rooms.advance(20_000);
  await mend();
  town.run(() => {});
  await rooms.advance(1000);
  expect(fired).toEqual([1000, 2000, 3000]);
});

test("DP3, CM7: a task that has succeeded while it waited for a deploy still has all its attempts", async () => {
  const ends = [];
  let outages = 0;
  const pay = {
    args: {},
    async run() {
      if (outages-- > 0) throw new Error("The bank is down.");
    },
    done(room) {
      readRow(room);
      ends.push("done");
    },
    failed: () => void ends.push("failed"),
  };
  const { rooms, town, mend } = await unmigratedTown({ tasks: { pay } });
  town.run((room) => room.startTask("pay", {}));
  for (let wakes = 0; wakes < 5; wakes++) {
    await rooms.advance(1000);
    await town.hibernate();
    town.run(() => {});
  }
  await rooms.advance(1000);
  outages = 4;
  await mend();
  town.run(() => {});
  await rooms.advance(60_000);
  expect(ends).toEqual(["done"]);
});

test("DP3, HB1: a timer and a task that wait for a deploy let their room sleep", async () => {
  let runs = 0;
  const pay = { args: {}, run: async () => void runs++, done: readRow };
  const { rooms, town } = await unmigratedTown({ tasks: { pay } });
  town.run((room) => {
    room.schedule(100, "later", {});
    room.startTask("pay", {});
  });
  await rooms.advance(20_000);
  const asleep = town.stats;
  await rooms.advance(3600_000);
  expect(town.stats).toEqual({ ...asleep, parked: true });
  expect({ runs, errors: rooms.errors.length }).toEqual({ runs: 1, errors: 2 });
});

test("DP3, XR2: a refund in onUndelivered waits for the deploy, with the goods still in the mail", async () => {
  const refunds = [];
  const onUndelivered = (room, { entities }) => {
    readRow(room);
    refunds.push(entities.length);
  };
  const { rooms, town, mend } = await unmigratedTown({ onUndelivered, history: {} });
  const cups = () => town.run((room) => room.all("cup").length);
  town.run((room) => room.send("dungeon", "cheer", {}, { carry: [room.spawn("cup")] }));
  await rooms.advance(20_000);
  await town.crash();
  await rooms.advance(20_000);
  expect({ refunds, cups: cups() }).toEqual({ refunds: [], cups: 0 });
  await mend();
  await rooms.advance(120_000);
  expect({ refunds, cups: cups() }).toEqual({ refunds: [1], cups: 1 });
});

test.each([
  [0, "dungeon"],
  [5000, "dungeon"],
  [0, "town"],
])("XR3: a transfer %i ms behind a refund that waits still ends, in the %s", async (gapMs, end) => {
  const refunds = [];
  const { rooms, town, mend } = await unmigratedTown({
    onArrive() {
      if (end === "town") throw new RoomError("no_entry");
    },
    onUndelivered(room, { name }) {
      readRow(room);
      refunds.push(name);
    },
  });
  const ann = await town.join("ann");
  const travellers = () => town.run((room) => room.players.filter(({ travellingTo }) => travellingTo).length);
  town.run((room) => room.send("dungeon", "cheer", {}));
  await rooms.advance(gapMs);
  town.run((room) => room.transfer("ann", "dungeon"));
  await rooms.advance(600_000);
  expect([ann.name, ann.status, travellers(), refunds]).toEqual([end, "connected", 0, []]);
  await mend();
  await rooms.advance(1000_000);
  expect([ann.name, ann.status, refunds]).toEqual([end, "connected", ["cheer"]]);
});

test("DP3, XR2: a refund that a transfer has passed is tried again while its room stays awake", async () => {
  const refunds = [];
  const { rooms, town } = await unmigratedTown({
    onTick() {},
    onUndelivered(room, { name }) {
      readRow(room);
      refunds.push(name);
    },
  });
  const ann = await town.join("ann");
  await town.join("bob");
  town.run((room) => {
    room.send("dungeon", "cheer", {}, { carry: [room.spawn("cup")] });
    room.transfer("ann", "dungeon");
  });
  await rooms.advance(3000);
  expect([ann.name, refunds]).toEqual(["dungeon", []]);
  town.run((room) => room.tables.scores.delete("ann"));
  await rooms.advance(3000);
  expect([refunds, town.run((room) => room.all("cup").length)]).toEqual([["cheer"], 1]);
});

test.each([
  ["its last attempt", new Error("The bank is down."), 5],
  ["a final error", new RoomError("declined", "No.", { final: true }), 1],
])("DP3, CM7: a refund in a task's failed, after %s, waits for the deploy", async (_why, error, attempts) => {
  const refunds = [];
  let runs = 0;
  const pay = {
    args: {},
    async run() {
      runs++;
      throw error;
    },
    failed(room, { message }) {
      readRow(room);
      refunds.push(message);
    },
  };
  const { rooms, town, mend } = await unmigratedTown({ tasks: { pay } });
  town.run((room) => room.startTask("pay", {}));
  await rooms.advance(3600_000);
  expect({ refunds, runs }).toEqual({ refunds: [], runs: attempts });
  await mend();
  town.run(() => {});
  await rooms.advance(60_000);
  expect({ refunds, runs }).toEqual({ refunds: [error.message], runs: attempts + 1 });
});

test("XR1, CM4: a handler's own refusal brings a message back, whatever it gives as the cause", async () => {
  const refusals = [];
  const score = (room) => {
    try {
      readRow(room);
    } catch (cause) {
      throw new RoomError("no_scores", "Scores are closed.", { cause });
    }
  };
  const onUndelivered = (_room, { error }) => void refusals.push(error.code);
  const { rooms } = await unmigratedTown({ messages: { score }, onUndelivered });
  rooms.room("dungeon").run((room) => room.send("town", "score", {}));
  await rooms.advance(5000);
  expect({ refusals, errors: rooms.errors }).toEqual({ refusals: ["no_scores"], errors: [] });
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
