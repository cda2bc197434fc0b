// Values that are sound MessagePack of the right outline, and still make no sense.
import { expect, test } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { unpack } from "../../src/base/unpack.ts";
import { fromRecorded } from "../../src/protocol/recorded-values.ts";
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

test("ST5: a recorded map whose entries are not pairs is named as damage", () => {
  expect(thrown(() => fromRecorded({ $map: [1] }))).toBe("corrupt");
});
