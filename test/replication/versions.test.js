// Where this release meets a later or an earlier one: on a socket and in a schema.
import { expect, test } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { unpack } from "../../src/base/unpack.ts";
import { joinThrough } from "../../src/client/api/room.ts";
import { decodeClose } from "../../src/protocol/close.ts";
import { encodeMessage } from "../../src/protocol/wire-1/messages.ts";
import { coinRoom, endings, HELLO } from "../room/coin-room.js";

/** Says hello on a socket that offers these subprotocols, and gives the number of frames and the close that it got. */
async function offer(protocols) {
  const sim = coinRoom();
  const got = { frames: 0, closed: undefined };
  const link = sim.network("ann").connect(protocols, {
    open: () => link.send(encodeMessage(HELLO)),
    message: () => got.frames++,
    close: (code, reason) => Object.assign(got, { closed: decodeClose(code, reason).code }),
  });
  await sim.step(3);
  return got;
}

test("a room speaks the newest version of the wire that both ends know, and refuses a client with none", async () => {
  expect(await offer(["edgeroom.99", "edgeroom.1"])).toEqual({ frames: 1, closed: undefined });
  expect(await offer(["edgeroom.99"])).toEqual({ frames: 0, closed: "unsupported_protocol" });
});

async function wakeWithProtocol(protocol) {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const codes = endings(ann);
  await sim.hibernate();
  const { socket } = sim.link(ann);
  const { protocol: _, ...attachment } = socket.readAttachment();
  socket.writeAttachment(protocol ? { ...attachment, protocol } : attachment);
  return { gold: await sim.call(ann, "earn"), codes, snapshots: ann.stats.snapshots };
}

test("EP5: a socket that the first release parked, which names no version, plays on", async () => {
  expect(await wakeWithProtocol(undefined)).toEqual({ gold: 1, codes: [], snapshots: 1 });
});

test("a socket that a later release parked is closed after a rollback, and its client comes back", async () => {
  expect(await wakeWithProtocol("edgeroom.99")).toEqual({ gold: 1, codes: ["restarted"], snapshots: 2 });
});

const NOVEL = { name: "novel", kind: "tensor" };

test.each([
  ["hero.novel", ({ entities }) => entities[0].fields.push(NOVEL)],
  [
    "coin.bag.novel",
    ({ entities }) => entities[1].fields.push({ name: "bag", kind: "list", of: { kind: "struct", fields: [NOVEL] } }),
  ],
  ["said.novel", ({ events }) => events[0].fields.push(NOVEL)],
  ["take.result", ({ commands }) => Object.assign(commands[1], { returns: { kind: "constructor" } })],
])("ST7: a client refuses a room whose %s is of a kind that it does not know", async (path, change) => {
  const sim = coinRoom();
  const network = sim.network("ann");
  network.tamperDown = (bytes) => {
    const frame = unpack(bytes, "bad_frame");
    change(frame.at(-1).welcome.schema);
    return [{ bytes: pack(frame) }];
  };
  await expect(sim.settle(joinThrough(sim.object.rules.game, network, {}))).rejects.toMatchObject({
    code: "schema_mismatch",
    message: expect.stringContaining(`${path}, which is of the unknown kind`),
  });
});
