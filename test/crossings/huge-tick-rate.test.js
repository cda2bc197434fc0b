import { expect, test } from "vitest";
import { decodeFrame, encodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { coast, game, predictionOf } from "./coast.js";

test("RP3: a snapshot with a huge tick rate is refused, since prediction would run that many steps", async () => {
  const { rooms, port } = coast();
  const ann = await port.join("ann", predictionOf(game));
  rooms.link(ann).tamperDown = (bytes) => {
    rooms.link(ann).tamperDown = undefined;
    const frame = decodeFrame(bytes);
    frame.notes.welcome.tickRate = 10_000;
    return [{ bytes: new Uint8Array(encodeFrame(frame)) }];
  };
  await port.crash();
  await rooms.advance(15_000);
  expect([ann.status, ann.stats.rejected]).toEqual(["connected", { bad_frame: 1 }]);
});
