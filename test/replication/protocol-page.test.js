import { readFileSync } from "node:fs";
import { defineGame, defineRoom, RoomError, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { pack, unpack } from "msgpackr";
import { expect, test } from "vitest";
import { packPlain } from "../../src/base/msgpack-writer.ts";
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

const bytesIn = (heading) => {
  const section = page.slice(page.indexOf(heading));
  const block = section.match(/```\n(.*?)```/s)[1];
  return block.replace(/ {2,}.*$/gm, "").replace(/\s/g, "");
};

test("the page's hello is seated, and its update is answered with the page's frame", async () => {
  const commands = { twice: { args: { n: t.int() }, returns: t.int() } };
  const game = defineGame({ name: "page", entities: { coin: { value: t.int() } }, commands });
  const twice = (room, _player, { n }) => room.spawn("coin", { value: 2 * n }).value;
  const sim = testRoom(defineRoom(game, { commands: { twice } }));
  const frames = [];
  const link = sim.network("ann").connect(["edgeroom.2", "guest.c2VjcmV0"], {
    open: () => link.send(new Uint8Array(Buffer.from(bytesIn("The client says hello:"), "hex"))),
    message: (bytes) => frames.push(Buffer.from(bytes)),
    close: (_code, reason) => expect.unreachable(reason),
  });
  while (frames.length === 0) await sim.step();
  const [kind, epoch, tick, number] = unpack(frames[0]);
  expect({ kind, epoch, tick, number }).toEqual({ kind: 0, epoch: 1, tick: 1, number: 1 });
  link.send(new Uint8Array(Buffer.from(bytesIn("The client acknowledges it"), "hex")));
  while (frames.length === 1) await sim.step();
  expect(frames[1].toString("hex")).toBe(bytesIn("The next frame has"));
  expect(sim.run((room) => room.players[0].name)).toBe("Ann");
});

test("a long frame comes in pieces on a quiet link, and whole, past 65,535 bytes, on a busy one", async () => {
  const game = defineGame({ name: "page", entities: { mural: { paint: t.bytes({ max: 70_000 }) } } });
  const sim = testRoom(defineRoom(game, { bytesPerSecond: 2_000_000 }));
  const mural = sim.run((room) => room.spawn("mural"));
  const lengths = [];
  sim.link(await sim.join("ann")).tamperDown = (bytes) => {
    lengths.push(bytes.length);
    return [{ bytes }];
  };
  for (let coat = 1; coat <= 20; coat++) {
    sim.run(() => Object.assign(mural, { paint: new Uint8Array(70_000).fill(coat) }));
    await sim.step();
  }
  expect(Math.max(...lengths.slice(0, 18)), "the first frame's pieces").toBeLessThan(4096 + 32);
  expect(Math.max(...lengths)).toBeGreaterThan(65_535);
});

test("the page says truly where nil is allowed in arguments, and gives the codes of the refusals", async () => {
  const args = { maybe: t.optional(t.int()), usual: t.int({ default: 1 }), coin: t.optional(t.ref("coin")) };
  const commands = { pay: { args }, take: { args: { coin: t.ref("coin") } }, fail: {} };
  const game = defineGame({ name: "page", entities: { coin: {} }, commands });
  const sim = testRoom(defineRoom(game, { commands: { pay() {}, take() {}, fail: () => null.field } }));
  const calls = [
    [null, "pay", null],
    [null, "pay", { maybe: null, coin: null }],
    ["invalid_value", "pay", { usual: null }],
    ["invalid_value", "take", { coin: null }],
    ["stale_entity", "take", { coin: { type: "coin", id: 5, generation: 1 } }],
    ["unknown_command", "steal", {}],
    ["internal", "fail", {}],
  ];
  const results = [];
  const send = (message) => link.send(packPlain(message));
  const link = sim.network("ann").connect(["edgeroom.2", "guest.c2VjcmV0"], {
    open: () => send([0, { name: null, args: null, settings: null, resume: null, held: null, fingerprint: null }]),
    message(bytes) {
      const [kind, epoch, tick, number, , , answered] = unpack(Buffer.from(bytes));
      const numbered = calls.map(([, name, given], place) => [place + 1, name, given, tick]);
      if (kind === 0) send([1, epoch, number, 0, 0, 0, tick, [], [], numbered]);
      results.push(...(answered ?? []));
    },
    close: (_code, reason) => expect.unreachable(reason),
  });
  await sim.step(5);
  expect(results.map(([, code]) => code)).toEqual(calls.map(([code]) => code));
  for (const [code] of calls) if (code) expect(page).toContain(`| \`${code}\` |`);
});
