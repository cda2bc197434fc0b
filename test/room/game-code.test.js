import { RoomError, t } from "edgeroom";
import { describe, expect, test } from "vitest";
import { bounds, coin, coinRoom, flat, heard, hero, outcome, seatedSocket, thrown, times } from "./coin-room.js";

const PROMISE = expect.stringContaining("returned a promise");
/** A plain function that gives a promise, which `defineRoom` cannot tell from any other. */
const later = (work) => Promise.resolve().then(work);

describe("CM8: code that returns a promise has failed", () => {
  test.each([
    ["a promise", () => later(() => false)],
    // biome-ignore lint/suspicious/noThenProperty: another library's promise
    ["a thenable", () => ({ then: (resolve) => resolve(false) })],
  ])("a visible rule that gives %s denies", async (_, rule) => {
    const sim = coinRoom({ visible: { coin: rule } });
    sim.run((room) => room.spawn("coin"));
    const ann = await sim.join("ann");
    await sim.step(2);
    expect(ann.all("coin")).toEqual([]);
    expect(sim.errors[0]).toMatchObject({ where: "visible.coin", playerId: "ann", message: PROMISE });
  });

  test("an onJoin that rejects later admits nobody", async () => {
    const sim = coinRoom({ onJoin: () => later(() => Promise.reject(new RoomError("banned"))) });
    sim.run(() => {});
    expect(await outcome(sim.join("ann"))).toBe("internal");
    expect(sim.run((room) => room.players)).toEqual([]);
    expect(sim.errors).toMatchObject([
      { where: "onJoin", playerId: "ann", message: PROMISE },
      { where: "promise", code: "banned" },
    ]);
  });

  const WRITES = {
    field: (_room, { avatar }) => Object.assign(avatar, { gold: 9 }),
    "volatile field": (_room, { avatar }) => Object.assign(avatar, { x: 9 }),
    spawn: (room) => room.spawn("coin"),
    cell: (room) => room.world.set(0, 0, 0, "wood"),
    event: (room) => room.emit("said", { n: 1 }, { volatile: true }),
    timer: (room) => room.schedule(0, "mint"),
    kick: (room, player) => room.kick(player),
    atomic: (room) => room.atomic(() => room.spawn("coin")),
  };
  test.each(Object.keys(WRITES))("a command's %s after an await does not reach the room", async (kind) => {
    const sim = coinRoom({ world: flat });
    const ann = await sim.join("ann");
    const said = heard(ann);
    let late;
    const script = (room, player) => {
      late = later(() => thrown(() => WRITES[kind](room, player)));
      return late;
    };
    expect(await outcome(sim.script(ann, script))).toBe("internal");
    await sim.step(3);
    expect(await late).toBe("read_only");
    expect(ann.avatar).toMatchObject({ gold: 0, x: 0 });
    expect({ coins: sim.values(), said, cell: ann.world.get(0, 0, 0).name }).toEqual({
      coins: [],
      said: [],
      cell: "air",
    });
    expect(await sim.call(ann, "earn"), "the room plays on").toBe(1);
  });

  test.each(["onBoot", "onTick", "onDisconnect", "onReconnect", "onLeave", "onClose"])("so has %s", async (hook) => {
    const results = [];
    const sim = coinRoom({
      [hook]: (room) => later(() => results.push(thrown(() => room.setListing({ open: true })))),
    });
    const ann = await sim.join("ann");
    sim.link(ann).cut();
    await sim.step(2);
    sim.link(ann).restore();
    await sim.advance(1000);
    await sim.join("bob");
    await sim.settle(ann.leave());
    sim.run((room) => room.close());
    await sim.step(3);
    expect(sim.errors[0]).toMatchObject({ where: hook, message: PROMISE });
    expect(results.length).toBeGreaterThan(0);
    expect(results).not.toContain("ok");
  });

  test("so have onCreate, move and generate", async () => {
    expect(await outcome(coinRoom({ onCreate: () => later() }).join("ann"))).toBe("internal");
    const sim = coinRoom({ move: () => later(), world: { ...flat, generate: () => later() } });
    await sim.join("ann");
    expect(new Set(sim.errors.map(({ where }) => where))).toEqual(new Set(["move", "chunk"]));
    expect(sim.run((room) => room.world.chunkState(0, 0, 0))).toBe("corrupt");
  });
});

describe("CM8: a fault that Edgeroom finds", () => {
  const secretive = { entities: { hero: { ...hero, cheating: t.int({ max: 9, visibleTo: "server" }) }, coin } };
  test.each([
    ["a value out of range", "invalid_value", (_room, { avatar }) => Object.assign(avatar, { cheating: 4711 })],
    [
      "a write after destroy",
      "stale_entity",
      (room, { avatar }) => {
        room.destroy(avatar);
        avatar.cheating = 1;
      },
    ],
    ["a hidden value in a public field", "invalid_value", (room) => room.spawn("coin", { value: 4711 })],
    ["a hidden cell", "out_of_bounds", (room) => room.world.set(4711, 0, 0, "wood")],
  ])("is logged for %s, and tells the player only its code", async (_, code, script) => {
    const sim = coinRoom({ world: flat }, secretive);
    const ann = await sim.join("ann");
    let wire = "";
    sim.link(ann).onFrame((bytes) => (wire += Buffer.from(bytes).toString("latin1")));
    expect(await outcome(sim.script(ann, script))).toBe(code);
    expect(wire).toContain(code);
    expect(wire).not.toMatch(/cheating|4711/);
    expect(sim.logs).toMatchObject([{ level: "error", where: "commands.script", playerId: "ann", code }]);
    expect(sim.logs[0].stack).toContain("game-code.test.js");
    expect(JSON.stringify(sim.logs)).toMatch(/cheating|4711/);
  });

  test("hides no other, however often players cause it", async () => {
    const sim = coinRoom();
    const ann = await sim.join("ann");
    for (let i = 0; i < 18; i++) await outcome(sim.script(ann, (room) => room.spawn("nothing")));
    await outcome(sim.script(ann, () => JSON.parse("{")));
    expect(sim.errors.map(({ code }) => code)).toEqual([...Array(16).fill("unknown_type"), undefined]);
  });

  test("is not a game's own refusal, nor a caller's bad arguments", async () => {
    const sim = coinRoom();
    const ann = await sim.join("ann");
    const refuse = () => {
      throw new RoomError("invalid_value", "Pick another name.");
    };
    await expect(sim.script(ann, refuse)).rejects.toMatchObject({ message: "Pick another name." });
    const gone = { type: "coin", id: 7, generation: 1 };
    await expect(sim.call(ann, "take", { coin: gone })).rejects.toMatchObject({ code: "stale_entity" });
    expect(sim.errors).toEqual([]);
  });
});

describe("DT1: what is read from a field", () => {
  const layer = t.struct({ cells: t.bytes({ max: 4 }) });
  const map = { layer, stack: t.list(t.optional(layer)), plain: t.struct({ sizes: t.list(t.int()) }) };
  const changed = { entities: { hero, coin, map }, settings: { layer }, joinArgs: { layer } };
  const cells = () => ({ cells: new Uint8Array(2) });

  test("is a copy wherever it holds bytes, and is otherwise frozen", async () => {
    const sim = coinRoom({}, changed, { settings: { layer: cells() } });
    const ann = await sim.join("ann", { args: { layer: cells() } });
    const entity = sim.run((room) => room.spawn("map", { layer: cells(), stack: [cells()], plain: { sizes: [1] } }));
    const reads = [
      () => entity.layer,
      () => entity.stack[0],
      () => entity.toJSON().layer,
      (room) => room.fields(entity).stack[0],
      (room) => room.settings.layer,
      (room) => room.player("ann").args.layer,
    ];
    for (const read of reads) {
      sim.run((room) => read(room).cells.fill(7));
      expect(sim.run(read), String(read)).toEqual(cells());
    }
    expect(() => entity.plain.sizes.push(2)).toThrow(TypeError);
    expect(() => Object.assign(entity.layer, { cells: null })).toThrow(TypeError);
    sim.run(() => {
      const copy = entity.layer;
      copy.cells[0] = 7;
      entity.layer = copy;
    });
    await sim.step();
    expect([...ann.first("map").layer.cells]).toEqual([7, 0]);
  });

  test("is not shared through a default, an input or a player's claims", async () => {
    const keys = t.bytes({ default: new Uint8Array(1) });
    const actions = { bump: { args: { keys }, run: (_room, args) => ++args.keys[0] } };
    const sim = coinRoom({ actions, move: (_avatar, input) => void input.keys.fill(9) }, { input: { keys } });
    await sim.join("ann", { claims: { roles: ["guest"] } });
    expect([await sim.act("bump"), await sim.act("bump")]).toEqual([1, 1]);
    const ann = sim.run((room) => room.player("ann"));
    ann.input.keys.fill(7);
    expect([...ann.input.keys]).toEqual([0]);
    expect(() => ann.claims.roles.push("admin")).toThrow(TypeError);
  });

  test("is all there in a spread entity or player, and in fields, which spawn takes", async () => {
    const sim = coinRoom();
    await sim.join("ann");
    sim.run((room) => {
      const original = room.spawn("coin", { value: 5, label: "old" }, { owner: "ann" });
      const fields = { x: 0, y: 0, z: 0, value: 5, label: "old" };
      const about = { type: "coin", id: original.id, generation: 1, alive: true, ownerId: "ann", team: null };
      expect({ ...original }).toEqual({ ...about, ...fields });
      expect({ ...room.player("ann") }).toMatchObject({ id: "ann", name: "ann", connected: true });
      expect(room.fields({ type: "coin", id: original.id, generation: 1 })).toEqual(fields);
      room.destroy(original);
      expect(room.spawn("coin", room.fields(original))).toMatchObject(fields);
    });
  });
});

describe("CM4: atomic", () => {
  const spoil = (room, change) =>
    thrown(() =>
      room.atomic(() => {
        change();
        throw new RoomError("spoiled");
      }),
    );
  const stateOf = (room) => ({
    gold: room.first("hero").gold,
    coins: room.all("coin").map(({ value }) => value),
    cell: room.world.get(0, 0, 0).name,
  });

  test("makes part of a hook whole or nothing, and leaves what the hook wrote before", async () => {
    let once;
    const sim = coinRoom({ world: flat, idleMs: Infinity, onTick: (room) => once?.(room) });
    const ann = await sim.join("ann");
    const said = heard(ann);
    once = (room) => {
      once = undefined;
      room.first("hero").gold = 1;
      const outcome = spoil(room, () => {
        room.first("hero").gold = 2;
        room.spawn("coin");
        room.world.set(0, 0, 0, "wood");
        room.emit("said", { n: 1 });
      });
      room.emit("said", { n: room.atomic(() => room.spawn("coin", { value: outcome.length }).value) });
    };
    await sim.step(2);
    await sim.crash();
    expect(sim.run(stateOf)).toEqual({ gold: 1, coins: ["spoiled".length], cell: "air" });
    expect(said).toEqual([7]);
  });

  test.each([
    ["stands", () => {}, { gold: 4, coins: [2], cell: "stone" }],
    ["throws", (room) => room.spawn("nothing"), { gold: 0, coins: [], cell: "air" }],
  ])("nests in a command, which then %s", async (_, end, expected) => {
    const sim = coinRoom({ world: flat });
    const ann = await sim.join("ann");
    const script = (room, { avatar }) => {
      avatar.gold = 1;
      room.world.set(0, 0, 0, "stone");
      const made = room.spawn("coin");
      room.atomic(() => {
        made.value = 2;
        avatar.gold = 3;
        spoil(room, () => {
          avatar.gold = 99;
          room.world.set(0, 0, 0, "wood");
          room.destroy(made);
        });
      });
      avatar.gold++;
      end(room);
    };
    await outcome(sim.script(ann, script));
    expect(sim.run(stateOf)).toEqual(expected);
    await sim.crash();
    expect(sim.run(stateOf)).toEqual(expected);
  });

  test("shares its handler's limits, and lets no visible rule write", async () => {
    const visible = { coin: (room, entity) => room.atomic(() => Object.assign(entity, { value: 9 })) };
    const sim = coinRoom({ world: flat, visible, limits: { handlerCells: 10 } });
    const ann = await sim.join("ann");
    const dig = (room) => times(11, (x) => room.atomic(() => room.world.set(x, 0, 0, "wood")));
    expect(await outcome(sim.script(ann, dig))).toBe("too_large");
    await sim.act("mint");
    expect(sim.values()).toEqual([1]);
    expect(sim.errors.at(-1)).toMatchObject({ where: "visible.coin", code: "read_only" });
  });
});

test("generate is told the room's name and settings", () => {
  const generate = (chunk) => chunk.set(chunk.settings.goal, 0, chunk.roomName.length, "wood");
  const sim = coinRoom({ world: { bounds, generate } }, {}, { settings: { goal: 20 } });
  expect(sim.run(({ world }) => world.get(20, 0, "test".length).name)).toBe("wood");
});

describe("a client from another engine", () => {
  test("has its input clamped, at any depth", async () => {
    const dx = t.fixed({ min: -1, max: 1 });
    const sim = coinRoom({}, { input: { dx, aim: t.struct({ turns: t.list(t.optional(dx)) }) } });
    const socket = await seatedSocket(sim, "ann");
    socket.update({ inputs: [[0, { dx: 1.0000001, aim: { turns: [-7, 0.5] } }]] });
    await sim.step();
    expect(sim.run((room) => room.player("ann").input)).toEqual({ dx: 1, aim: { turns: [-1, 0.5] } });
    expect(socket.closed).toBeUndefined();
  });

  test("CM2: is closed with command_gap if it skips a number, and keeps its seat", async () => {
    const sim = coinRoom();
    const socket = await seatedSocket(sim, "ann");
    socket.update({ commands: [1, 3, 4].map((sequence) => [sequence, "earn", {}, 0]) });
    await sim.step(2);
    expect(socket.closed).toBe("command_gap");
    expect(sim.run((room) => room.player("ann").avatar.gold)).toBe(1);
  });
});

test("a client that predicts with a move which the rules lack is warned of", async () => {
  const sim = coinRoom({ move: undefined });
  await sim.join("ann", { move: undefined });
  await sim.join("bob", { move() {} });
  expect(sim.logs).toMatchObject([{ level: "warn", event: "no_move", playerId: "bob" }]);
});
