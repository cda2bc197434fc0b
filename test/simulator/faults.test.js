// Faults that the simulator found, each told as a short story, since a seed plays differently once the product changes.
import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect, test } from "vitest";
import { coin, coinRoom, endings, failNext, flat, hero, seatedSocket } from "../room/coin-room.js";

test("CM1: a press is not lost when its socket closes in the tick that it was due", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  await sim.step(2);
  ann.setInput({ jump: true });
  sim.deliver();
  sim.link(ann).cut();
  sim.deliver();
  sim.link(ann).restore();
  await sim.advance(2000);
  expect(ann.avatar.y).toBe(1);
});

test("DS3: a leaver's last frame has nothing that the team was told after the seat ended", async () => {
  const sim = coinRoom(
    {
      onJoin(_room, player) {
        player.team = "red";
      },
    },
    { entities: { hero, coin: { ...coin, plan: t.string({ max: 16, visibleTo: "team" }) } } },
  );
  const bob = await sim.join("bob");
  const ann = await seatedSocket(sim, "ann");
  ann.send({ kind: "leave" });
  await sim.script(bob, (room) => void room.spawn("coin", { plan: "at dawn" }, { team: "red" }));
  expect(bob.first("coin").plan).toBe("at dawn");
  expect(sim.hooks("onLeave")).toEqual(["onLeave ann"]);
  expect(Buffer.from(ann.frames[1].records).includes("at dawn")).toBe(false);
});

test("EP4: a socket that was dismissed, and whose close was lost in a stop, is closed by the next boot", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const codes = endings(ann);
  await sim.advance(1000);
  sim.link(ann).socket.writeAttachment(null);
  sim.object.evict();
  sim.run(() => {});
  await sim.advance(2000);
  expect([codes, ann.status]).toEqual([["restarted"], "connected"]);
});

test("CM7: a timer still fires when storage fails in the boot that its alarm began", async () => {
  const sim = coinRoom();
  sim.run((room) => room.schedule(60_000, "mint", { value: 7 }));
  await sim.hibernate();
  failNext(sim, /^INSERT/);
  await sim.advance(200_000);
  expect(sim.logs.map(({ message }) => message)).toEqual(["The disk is full."]);
  expect(sim.values()).toEqual([7]);
});

test("HB1: a room parks when the chunks that it owed a client have gone out of range", async () => {
  const sim = coinRoom({ world: { ...flat, bounds: { min: [0, -16, -16], max: [15, 31, 31] } }, bytesPerSecond: 20 });
  const ann = await sim.join("ann");
  // Far enough for no chunk to be wanted, and near enough for none to be unloaded.
  sim.run((room) => room.teleport(room.player("ann").avatar, [40, 0, 0]));
  await sim.advance(10_000);
  expect([ann.avatar.x, sim.stats.parked]).toEqual([40, true]);
});

test("RP5: frames held for a socket that is gone ask nothing of the next one", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const [link, codes] = [sim.link(ann), endings(ann)];
  link.tamperDown = () => [];
  sim.run((room) => void room.spawn("coin"));
  await sim.step(2);
  link.tamperDown = undefined;
  sim.run((room) => void room.spawn("coin"));
  await sim.step(2);
  link.cut();
  link.restore();
  link.delay(1000);
  await sim.advance(5000);
  expect([codes, ann.status, ann.all("coin").length]).toEqual([["unreachable"], "connected", 2]);
});

test("CM3: an entity that a command names is up to date when it resolves, though the budget holds others back", async () => {
  const game = defineGame({
    name: "named",
    entities: { sign: { text: t.string() } },
    commands: { read: { args: { sign: t.ref("sign") }, returns: t.string() } },
  });
  const sim = testRoom(
    defineRoom(game, { bytesPerSecond: 200, commands: { read: (_room, _player, { sign }) => sign.text } }),
  );
  sim.run((room) => Array.from({ length: 40 }, () => room.spawn("sign")));
  const ann = await sim.join("ann");
  sim.run((room) => room.all("sign").map((sign) => Object.assign(sign, { text: "new ".repeat(20) })));
  await sim.step();
  const [sign, other] = ann
    .all("sign")
    .filter(({ text }) => text === "")
    .slice(20);
  expect(await sim.settle(ann.call("read", { sign }))).toBe(sign.text);
  expect(other.text).toBe("");
});
