import { join } from "edgeroom/client";
import { describe, expect, test } from "vitest";
import { move, game as starter } from "../../../src/cli/starter/common/src/game.ts";
import { startWorker, until } from "../harness.js";
import { AFTER_HIBERNATION_MS, notesOf, useStage } from "./stage.js";

const stage = useStage();

describe.concurrent("a room that hibernates on workerd", () => {
  test("EP5 HB1 the waking command runs once under a new epoch, on the same sockets with no snapshot", async () => {
    const room = stage.room("idle");
    const [ann, bob] = [await room.join("Ann"), await room.join("Bob")];
    const statuses = [];
    for (const client of [ann, bob]) client.on("status", (status) => statuses.push(status));
    for (const wake of [1, 2]) {
      await room.hibernate();
      expect(await ann.call("note", { text: `wake ${wake}` })).toBe(wake);
      await until(() => bob.all("note").length === wake);
      expect([ann.epoch, bob.epoch]).toEqual([wake + 1, wake + 1]);
    }
    expect(await room.notes()).toEqual(["wake 1", "wake 2"]);
    expect([ann.stats.snapshots, bob.stats.snapshots, statuses]).toEqual([1, 1, []]);
  });

  const wakes = {
    message: [(_room, bob) => bob.call("note", { text: "woken" }), "woken"],
    close: [(_room, _bob, eve) => eve.socket.close(1000), "Eve dropped"],
    leave: [(_room, bob) => bob.leave(), "Bob left"],
    alarm: [() => {}, "woken"],
    rpc: [(room) => room.act("note", { text: "woken" }), "woken"],
    http: [(room) => stage.server.admin(room.name, "/actions/note", { text: "woken" }), "woken"],
  };
  test.each(Object.keys(wakes))("a wake by %s reaches the clients that remain", async (way) => {
    const [wake, note] = wakes[way];
    const room = stage.room(`woken-by-${way}`);
    const [ann, bob, eve] = [await room.join("Ann"), await room.join("Bob"), await room.seat("Eve")];
    if (way === "alarm") await room.act("reportLater", { delayMs: AFTER_HIBERNATION_MS, texts: ["woken"] });
    await room.hibernate();
    await wake(room, bob, eve);
    for (const client of way === "leave" ? [ann] : [ann, bob]) {
      await until(() => notesOf(client).length > 0);
      expect([notesOf(client)[0], client.epoch, client.stats.snapshots]).toEqual([note, 2, 1]);
    }
  });

  test("CM6 a silent client is dropped, and heartbeats keep a seat without waking the room", async () => {
    const room = stage.room("silence", "Impatient");
    const [silent, beating] = [await room.connect(), await room.connect()];
    // The watchdog's own round may come at any moment, so both beat until the room is asleep.
    let beaters = [silent, beating];
    const pulse = setInterval(() => {
      for (const { socket } of beaters) socket.send("ping");
    }, 200);
    try {
      await Promise.all([silent.hello("Sid"), beating.hello("Bea")]);
      await room.hibernate();
      const { messages } = await room.probe();
      await beating.heartbeat();
      await room.ring();
      expect([(await room.probe()).messages, room.logged("boot")]).toEqual([messages, []]);
      beaters = [beating];
      await until(async () => {
        await room.ring();
        return silent.socket.readyState !== WebSocket.OPEN;
      });
      expect((await silent.closed).error.code).toBe("timed_out");
      expect(await room.notes()).toEqual(["Sid dropped"]);
      expect(beating.socket.readyState).toBe(WebSocket.OPEN);
    } finally {
      clearInterval(pulse);
    }
  });

  test("wakes do not put the watchdog off", async () => {
    const room = stage.room("watchdog");
    await room.join("Ann");
    const alarms = [];
    for (const text of ["first", "second"]) {
      await room.act("note", { text });
      await room.hibernate();
      alarms.push(await until(async () => (await room.probe()).alarmAtMs));
    }
    // It is the same round, or a later one if that has come meanwhile.
    expect((alarms[1] - alarms[0]) % 30_000).toBe(0);
  });

  test("HB3 a wake leaves a deadline where it was, and an empty room has no alarm and writes nothing", async () => {
    const room = stage.room("empty");
    await (await room.join("Ann")).leave();
    const [id] = await room.act("reportLater", { delayMs: 86_400_000, texts: ["tomorrow"] });
    await room.hibernate();
    const { alarmAtMs, nowMs } = await room.probe();
    expect((alarmAtMs - nowMs) / 86_400_000).toBeCloseTo(1);
    await room.act("note", { text: "a visit" });
    expect((await room.probe()).alarmAtMs).toBe(alarmAtMs);

    expect(await room.act("unschedule", { id })).toBe(true);
    await room.hibernate();
    const asleep = await room.probe();
    expect(asleep.alarmAtMs).toBeNull();
    await room.ring();
    await room.hibernate();
    expect(await room.probe()).toMatchObject({ alarmAtMs: null, rows: asleep.rows });
    expect(room.logged("boot")).toHaveLength(1);
  });

  test("CM7 three timers of one instant fire once each in an empty, hibernated room, with every alarm doubled", async () => {
    const room = stage.room("timers");
    await room.stub("create");
    await room.act("reportLater", { delayMs: AFTER_HIBERNATION_MS + 0.5, texts: ["a", "b", "c"] });
    await room.hibernate();
    await until(() => room.reports.length === 3);
    await room.ring();
    await until(async () => (await room.notes()).length >= 6);
    const notes = await room.act("notes");
    expect(notes.slice(0, 3)).toMatchObject(["a", "b", "c"].map((text) => ({ text, epoch: 2, atMs: notes[0].atMs })));
    expect(notes).toHaveLength(6);
    expect(room.reports.map(({ path }) => path).sort()).toEqual(["timers/a", "timers/b", "timers/c"]);
  });

  test("the starter plays, and decodes 50 commands of one shape before and after hibernation", async (context) => {
    const server = await startWorker({
      entry: new URL("../../../src/cli/starter/common/src/worker.ts", import.meta.url),
      objects: { ROOMS: "Room", DIRECTORY: "Directory" },
    });
    context.onTestFinished(() => server.stop());
    const ann = await join(starter, server.roomUrl("lobby"), { name: "Ann", move });
    context.onTestFinished(() => ann.leave());
    const heard = [];
    ann.on("despawn", ({ type }, reason) => heard.push(`${type} ${reason}`));
    ann.onEvent("rewarded", ({ gold }) => heard.push(`+${gold}`));
    expect(await ann.call("take", { coin: ann.first("coin") })).toBe(10);
    expect(heard).toEqual(["coin destroyed", "+10"]);

    const row = Array.from({ length: 50 }, (_, i) => i - 25);
    for (const y of [0, 1]) {
      if (y === 1) await server.hibernate("lobby");
      await Promise.all(row.map((x) => ann.call("build", { x, y, z: 3 })));
      await until(() => row.every((x) => ann.world.get(x, y, 3)?.name === "stone"));
    }
    expect([ann.epoch, ann.stats.snapshots, ann.avatar.gold]).toEqual([2, 1, 10]);
  });
});
