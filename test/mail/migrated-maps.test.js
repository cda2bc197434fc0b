import { defineGame, defineRoom, t } from "edgeroom";
import { testRooms } from "edgeroom/testing";
import { expect, test } from "vitest";

function version(number, seen) {
  const fields = { bag: t.map(t.int()), pockets: t.list(t.map(t.int())) };
  const game = defineGame({ name: "post", entities: { chest: fields }, messages: { parcel: fields } });
  const note = (kind, { bag, pockets }) => Object.assign(seen, { [kind]: { bag, pockets } });
  return defineRoom(game, {
    version: number,
    tables: { stash: fields },
    messages: { parcel() {} },
    actions: { later: { args: fields, run() {} } },
    tasks: { report: { args: fields, run: () => Promise.reject(new Error("Not yet.")) } },
    migrate(entity) {
      note(entity.fields.bag.has("mailed") ? "cargo" : "entity", entity.fields);
      return entity;
    },
    migrateData({ kind, fields }) {
      note(kind, fields);
      return fields;
    },
  });
}

test("DP3: migrate and migrateData are given a Map for a map, wherever it was stored", async () => {
  const seen = {};
  const values = { bag: new Map([["__proto__", 2]]), pockets: [new Map([["coin", 1]])] };
  const mailed = { ...values, bag: new Map([["mailed", 1]]) };
  const rules = version(0, {});
  const rooms = testRooms(() => rules);
  const [sender, receiver] = [rooms.room("sender"), rooms.room("receiver")];
  receiver.run(() => {});
  rooms.link("sender", "receiver").cut();
  sender.run((room) => {
    room.spawn("chest", values);
    room.tables.stash.set("ann", values);
    room.schedule(5000, "later", values);
    room.startTask("report", values);
    room.send("receiver", "parcel", values, { carry: [room.spawn("chest", mailed)] });
  });
  await rooms.step(2);

  for (const room of [sender, receiver]) await room.redeploy(version(1, seen));
  rooms.link("sender", "receiver").restore();
  await rooms.advance(10_000);
  sender.run((room) => room.tables.stash.get("ann"));

  expect(seen).toEqual({ entity: values, row: values, timer: values, task: values, message: values, cargo: mailed });
  expect(receiver.run((room) => new Map(room.first("chest").bag))).toEqual(mailed.bag);
});
