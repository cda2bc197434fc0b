// An entity whose id or generation is past 32 bits can be no reference, so `pose` and `get` would throw for it.
import { openReplay } from "edgeroom/replay";
import { expect, test } from "vitest";
import { ByteWriter } from "../../src/base/bytes.ts";
import { pack } from "../../src/base/msgpack.ts";
import { readReplay, sealReplay } from "../../src/protocol/replay-file.ts";
import { decodeFrame, encodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { outcome } from "../room/coin-room.js";
import { coast, game } from "./coast.js";

test.each([
  ["id", 0],
  ["generation", 1],
])("HI2: a replay with a huge %s is refused", async (_, place) => {
  const { rooms, port } = coast({ onCreate: (room) => void room.spawn("pet") });
  await port.join("ann");
  await rooms.step(2);
  const { scene } = readReplay(port.replay({ sinceMs: port.object.nowMs }));
  scene.entities[0][place] = 2 ** 32;
  expect(await outcome(openReplay(game, sealReplay([pack(scene)])))).toBe("bad_replay");
});

test("RP3: a spawn with a huge id makes up no entity", async () => {
  const { rooms, port } = coast();
  const ann = await port.join("ann");
  const { id } = port.run((room) => room.spawn("pet"));
  rooms.link(ann).tamperDown = (bytes) => {
    rooms.link(ann).tamperDown = undefined;
    const [frame, records] = [decodeFrame(bytes), new ByteWriter()];
    for (const number of [/* despawns */ 0, /* id */ 2 ** 32]) records.varint(number);
    records.raw(frame.records.subarray(2));
    return [{ bytes: encodeFrame({ ...frame, records: records.view() }).slice() }];
  };
  await rooms.advance(500);
  expect([ann.all("pet").map((pet) => pet.id), ann.stats.rejected]).toEqual([[id], { bad_frame: 1 }]);
});
