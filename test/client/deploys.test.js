import { RoomError, t } from "edgeroom";
import { expect, test } from "vitest";
import { encodeClose } from "../../src/protocol/close.ts";
import { encodeSchemaOffer } from "../../src/protocol/wire-1/frames.ts";
import { decodeWire2Frame } from "../../src/protocol/wire-2/frames.ts";
import { coin, coinRoom, coinRules, endings, hero, outcome } from "../room/coin-room.js";
import { device, timeUntil } from "./device.js";

const withShine = { entities: { hero, coin: { ...coin, shine: t.int() } } };
const newerGame = coinRules({}, withShine).game;

/** A device whose Worker has been deployed, so that each offer of a schema says that its room is outdated. */
function deviceAfterDeploy(sim) {
  const phone = device(sim, "ann");
  phone.network.tamperDown = (bytes) => {
    const { kind, schema, fingerprint } = decodeWire2Frame(bytes);
    return [{ bytes: kind === "schema" ? encodeSchemaOffer(schema, fingerprint, true) : bytes }];
  };
  return phone;
}

/** Has the room close the next sockets as they arrive, one with each of these codes. */
function closeNext({ network }, codes) {
  const connect = network.connect.bind(network);
  network.connect = (protocols, events) => {
    if (codes.length === 0) return connect(protocols, events);
    const next = codes.shift();
    const { code, reason } = next === "unreachable" ? { code: 1006, reason: "" } : encodeClose(new RoomError(next));
    network.setTimer(() => events.close(code, reason), 10);
    return { send() {}, close() {} };
  };
}

test("DP1: a first join waits for an outdated room, through its restart, and gets in once it has the new game", async () => {
  const sim = coinRoom();
  const phone = deviceAfterDeploy(sim);
  const joining = phone.join({}, newerGame);
  await sim.advance(300_000);
  expect(phone.sockets.length, "its tries leave the room time to go idle").toBeLessThan(30);
  closeNext(phone, ["unreachable", "restarted"]);
  await sim.deploy({}, withShine);
  expect((await sim.settle(joining)).status).toBe("connected");
});

test("DP1: after ten minutes it rejects with room_outdated, whose cause names the field", async () => {
  const sim = coinRoom();
  let error;
  deviceAfterDeploy(sim)
    .join({}, newerGame)
    .catch((reason) => (error = reason));
  expect((await timeUntil(sim, () => error)) / 60_000).toBeCloseTo(10, 0);
  expect(error).toMatchObject({ code: "room_outdated", cause: { message: expect.stringContaining("coin.shine") } });
});

test("DP1: the wait can be aborted", async () => {
  const sim = coinRoom();
  const [phone, mount] = [deviceAfterDeploy(sim), new AbortController()];
  const joining = phone.join({ signal: mount.signal }, newerGame);
  await sim.advance(5000);
  const tries = phone.sockets.length;
  mount.abort();
  await expect(joining).rejects.toMatchObject({ name: "AbortError" });
  await sim.advance(60_000);
  expect(phone.sockets).toHaveLength(tries);
});

test("DP1: a seated client that meets an outdated room says why it is reconnecting, and keeps its seat", async () => {
  const sim = coinRoom({}, withShine);
  const phone = deviceAfterDeploy(sim);
  const ann = await sim.settle(phone.join());
  const losses = endings(ann);
  await sim.call(ann, "earn");
  phone.network.cut();
  await sim.step(2);
  await sim.hibernate();
  // Old code answers the hello without opening the room's storage.
  sim.object.rules = coinRules();
  phone.network.restore();
  const earned = ann.call("earn");
  await sim.advance(5000);
  expect(losses).toEqual(["unreachable", "room_outdated"]);
  expect(ann.status).toBe("reconnecting");
  await sim.deploy({}, withShine);
  expect(await sim.settle(earned)).toBe(2);
  expect(sim.hooks("onLeave")).toEqual([]);
});

test("DP1: a client that fits an outdated room joins it, and one that does not fit a current room is refused", async () => {
  const sim = coinRoom({}, withShine);
  expect(await outcome(sim.settle(deviceAfterDeploy(sim).join({}, coinRules().game)))).toBe("ok");
  const old = coinRoom();
  await expect(old.settle(device(old, "bob").join({}, newerGame))).rejects.toMatchObject({
    code: "schema_mismatch",
    message: "This client and the room differ on coin.shine. Update the client.",
  });
});

test.each([
  [["restarted", "restarted", "unreachable"], "ok"],
  [Array(5).fill("restarted"), "restarted"],
  [["restarted", "room_full"], "room_full"],
  [["unreachable"], "unreachable"],
])("DP1: a first join that is closed with %j ends as %s", async (codes, expected) => {
  const sim = coinRoom();
  const phone = device(sim, "ann");
  closeNext(phone, [...codes]);
  expect(await outcome(sim.settle(phone.join()))).toBe(expected);
});
