// Every call's arguments are searched for snapshots, also in a program that has no React.
import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { snapshotsOf } from "../../src/react/entity-snapshots.ts";

const game = defineGame({
  name: "shelf",
  entities: { mug: {} },
  commands: {
    label: { args: { mugs: t.map(t.ref("mug")) }, returns: t.list(t.string()) },
    line: { args: { mugs: t.list(t.optional(t.ref("mug"))) }, returns: t.list(t.bool()) },
    fill: { args: { mug: t.ref("mug"), sips: t.int({ default: 1 }) }, returns: t.int() },
  },
});

const rules = defineRoom(game, {
  onCreate: (room) => void room.spawn("mug"),
  commands: {
    label: (_room, _player, { mugs }) => [...mugs.keys()],
    line: (_room, _player, { mugs }) => mugs.map(Boolean),
    fill: (_room, _player, { sips }) => sips,
  },
});

async function seated() {
  const sim = testRoom(rules, { strict: true });
  const ann = await sim.join("ann");
  const call = (name, args) => sim.settle(ann.call(name, args));
  return { call, entity: ann.first("mug"), snapshot: snapshotsOf(ann).all("mug")[0] };
}

test.each(["entity", "snapshot"])("a map, a list and a class's instance arrive whole with any %s", async (kind) => {
  const { call, [kind]: mug } = await seated();
  const keys = ["b", "2", "__proto__", "1"];
  expect(await call("label", { mugs: new Map(keys.map((key) => [key, mug])) })).toEqual(keys);
  const mugs = Object.assign(new Array(3), { 1: mug });
  expect(await call("line", { mugs })).toEqual([false, true, false]);
  class Order {
    mug = mug;
    get sips() {
      return 3;
    }
  }
  expect(await call("fill", new Order())).toBe(3);
});

test("a scene with cycles is not read when it hangs on an entity, and is refused at once as an argument", async () => {
  const { call, entity } = await seated();
  let reads = 0;
  const children = [];
  const scene = {
    get children() {
      reads++;
      return children;
    },
  };
  for (let count = 0; count < 10; count++) children.push({ parent: scene });

  entity.mesh = children[0];
  expect(await call("fill", { mug: entity })).toBe(1);
  expect(reads).toBe(0);
  await expect(call("fill", { mug: entity, scene })).rejects.toMatchObject({ code: "invalid_value" });
  expect(reads).toBe(1);
});
