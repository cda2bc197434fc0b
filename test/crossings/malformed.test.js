// Values that are sound MessagePack of the right outline, and still make no sense.
import { expect, test } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { unpack } from "../../src/base/unpack.ts";
import { fromRecorded } from "../../src/protocol/recorded-values.ts";
import { NO_TAGS } from "../../src/schema/tags.ts";
import { thrown } from "../room/coin-room.js";
import { coast, game } from "./coast.js";

test("ST9: a letter whose attachment has too short an offset waits, and its receiver still opens", async () => {
  const { rooms, port, isle } = coast({}, game, { strict: false });
  rooms.link("port", "isle").onArrival = ({ letters }) => {
    for (const letter of letters) {
      const body = unpack(letter.body, "no");
      body.cargo[1].tags.attachment.offset.pop();
      letter.body = pack(body).slice();
    }
  };
  isle.run(() => {});
  port.run((room) => {
    const carry = [room.spawn("crate"), room.spawn("pet")];
    room.attach(carry[1], carry[0], [0, 1, 0]);
    room.send("isle", "parcel", { number: 1 }, { carry });
  });
  await rooms.advance(500);
  await isle.hibernate();
  expect(isle.run((room) => room.all("pet"))).toEqual([]);

  rooms.link("port", "isle").onArrival = undefined;
  await rooms.advance(5000);
  expect(isle.run((room) => room.all("pet").map(({ y }) => y))).toEqual([1]);
});

test.each([
  ["that spans the world", { min: [0, 0, 0], max: [60_000, 60_000, 60_000] }],
  ["that is inside out", { min: [2, 0, 0], max: [1, 0, 0] }],
  ["with a corner of two numbers", { min: [0, 0], max: [1, 1, 1] }],
])("ST5: a stored overlay with a box %s is named as damage, in a room and in its mail", async (_what, box) => {
  const { rooms, port, isle } = coast({}, game, { strict: false });
  /** No game can do this, so it goes past the room's checks, and is stored with a valid checksum. */
  const damagedCrate = (room) => {
    const crate = room.spawn("crate");
    crate.$table.tagsColumn.assign(crate.$row, { ...NO_TAGS, overlay: { material: "air", boxes: [box] } });
    return crate;
  };
  isle.run((room) => room.send("port", "parcel", { number: -1 }, { carry: [damagedCrate(room)] }));
  await rooms.advance(500);
  expect(isle.object.loaded.status().mail.waiting).toMatchObject([{ to: "port", letters: 1 }]);

  port.run(damagedCrate);
  await rooms.step();
  port.object.evict();
  expect(thrown(() => port.run(() => {}))).toBe("corrupt");
});

test("ST5: a recorded map whose entries are not pairs is named as damage", () => {
  expect(thrown(() => fromRecorded({ $map: [1] }))).toBe("corrupt");
});
