// A visible entity that is attached to a hidden one must not give that one away.
import { openReplay } from "edgeroom/replay";
import { expect, test } from "vitest";
import { coast, game, predictionOf } from "./coast.js";

const OFFSET = 2.123456789;
/** As the wire has a float, and as MessagePack does. */
const offsetBytes = Buffer.from(Float64Array.of(OFFSET).buffer);
const hasOffset = (bytes) => [offsetBytes, offsetBytes.toReversed()].some((part) => Buffer.from(bytes).includes(part));

function petOnGull(room) {
  const [gull, pet] = [room.spawn("gull", { y: 1, vx: 1 }), room.spawn("pet")];
  room.attach(pet, gull, [0, OFFSET, 0]);
  return { gull, pet };
}

test.each([
  ["everything is near", undefined],
  ["there is an interest radius", { radius: 50 }],
])("DS2, PR3: only those who may see a parent are sent its key and the offset, when %s", async (_, interest) => {
  let spotter = "bob";
  const { rooms, port } = coast({ interest, visible: { gull: (_room, _gull, { id }) => id === spotter } });
  const clients = [await port.join("ann"), await port.join("bob")];
  const told = new Set();
  for (const client of clients) rooms.link(client).onFrame((bytes) => hasOffset(bytes) && told.add(client.playerId));
  const { gull, pet } = port.run(petOnGull);
  async function toldAfter(change) {
    told.clear();
    await change();
    await rooms.advance(2000);
    for (const client of clients) expect(client.pose(client.get(pet)).y).toBeCloseTo(1 + OFFSET, 1);
    return [...told];
  }
  expect(await toldAfter(() => {})).toEqual(["bob"]);
  port.run(() => (gull.vx = 0));
  expect(await toldAfter(() => port.crash())).toEqual(["bob"]);
  expect(await toldAfter(() => port.hibernate().then(() => port.run((room) => room.reset(room.get(pet)))))).toEqual([
    "bob",
  ]);
  spotter = "ann";
  expect(await toldAfter(() => port.run((room) => room.spawn("crate")))).toEqual(["ann"]);
  expect(await toldAfter(() => port.run((room) => room.reset(room.get(pet))))).toEqual(["ann"]);
});

test("PR3: a passenger of a hidden parent cannot walk away, and counts no corrections", async () => {
  const { rooms, port } = coast({ visible: { gull: () => false } });
  const ann = await port.join("ann", predictionOf(game));
  port.run((room) => room.attach(room.first("hero"), room.spawn("gull", { x: 5 }), [0, 0, 0]));
  rooms.link(ann).delay(100);
  await rooms.advance(1000);
  ann.setInput({ dx: 1 });
  await rooms.advance(1000);
  expect([ann.pose(ann.avatar).x, ann.stats.corrections]).toEqual([5, 0]);
});

test("HI2: a replay for players has the attachments to public parents, and no others", async () => {
  const { rooms, port } = coast({ visible: { gull: () => false } });
  const { pet } = port.run(petOnGull);
  await rooms.advance(500);
  const sinceMs = port.object.nowMs;
  const hasIt = (options) => hasOffset(port.replay(options));
  expect([hasIt(), hasIt({ sinceMs }), hasIt({ allFields: true })]).toEqual([false, false, true]);

  port.run((room) => room.attach(pet, room.spawn("crate"), [0, 1.001, 0]));
  await rooms.advance(500);
  const onCrateMs = port.object.nowMs;
  port.run((room) => room.attach(pet, room.first("gull"), [0, 3, 0]));
  await rooms.advance(500);
  const replay = await openReplay(game, port.replay());
  const heightAt = (ms) => replay.seek(ms).then(() => replay.pose(replay.first("pet")).y);
  expect([await heightAt(onCrateMs), await heightAt(replay.endMs)]).toEqual([1.001, 4]);
});
