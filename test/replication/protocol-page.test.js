import { readFileSync } from "node:fs";
import { defineGame, defineRoom, RoomError, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { pack, unpack } from "msgpackr";
import { expect, test } from "vitest";
import { encodeClose } from "../../src/protocol/close.ts";

const page = readFileSync(new URL("../../docs/protocol.md", import.meta.url), "utf8");

test("a client with only MessagePack joins, calls a command and gets the bytes of the page's example", async () => {
  const commands = { twice: { args: { n: t.int() }, returns: t.int() } };
  const game = defineGame({ name: "page", entities: { coin: { ...t.position(), value: t.int() } }, commands });
  const sim = testRoom(defineRoom(game, { commands: { twice: (_room, _player, { n }) => 2 * n } }));
  const frames = [];
  const link = sim.network("ann").connect(["edgeroom.1", "guest.c2VjcmV0"], {
    open: () => link.send(Uint8Array.of(0x92, 0, 0x80)),
    message: (bytes) => frames.push(unpack(Buffer.from(bytes))),
    close: (_code, reason) => expect.unreachable(reason),
  });
  await sim.step(3);
  const [[kind, epoch, tick, number, , , , , , { welcome }]] = frames;
  expect([kind, number, welcome.schema.entities[0].fields[0]]).toMatchObject([0, 1, { kind: "fixed", step: 1 / 64 }]);

  const coin = sim.run((room) => room.spawn("coin", { x: 2, value: 10 }));
  await sim.step();
  sim.run(() => Object.assign(coin, { x: 1.5 }));
  await sim.step();
  sim.run((room) => room.destroy(coin));
  link.send(
    new Uint8Array(pack([1, epoch, number, 0, 0, 0, tick, [], [], [[1, "twice", new Map([["n", 21]]), tick]]])),
  );
  await sim.step(2);
  const example = [...page.matchAll(/^\| n[^|]*\| `([0-9a-f ]+)`/gm)].map(([, hex]) => hex.replaceAll(" ", ""));
  expect(frames.slice(1).map((frame) => Buffer.from(frame[4]).toString("hex"))).toEqual(example);
  expect(frames[3][6]).toEqual([[1, null, 42]]);
});

test("the page's close codes are the room's", () => {
  const rows = [...page.matchAll(/^\| (\d{4}) \| `(\w+)`/gm)];
  expect(rows.length).toBeGreaterThan(19);
  for (const [, number, code] of rows) expect(encodeClose(new RoomError(code)).code).toBe(Number(number));
});
