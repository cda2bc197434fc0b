// The game that the fixtures were recorded with. It must not change.
import { defineGame, defineMove, defineRoom, RoomError, t } from "edgeroom";

export const game = defineGame({
  name: "frozen",
  entities: {
    hero: { ...t.body(), jumps: t.int({ volatile: true }), gold: t.int({ visibleTo: "owner" }) },
    relic: {
      ...t.position(),
      lit: t.bool(),
      big: t.int(),
      weight: t.fixed({ step: 0.25 }),
      ratio: t.float(),
      facing: t.angle({ bits: 8 }),
      label: t.string(),
      blob: t.bytes(),
      kind: t.enum(["cup", "ring"]),
      uuid: t.uuid(),
      next: t.ref("relic"),
      marks: t.list(t.struct({ at: t.fixed(), note: t.optional(t.string()) })),
      plan: t.string({ visibleTo: "team" }),
      secret: t.int({ visibleTo: "server" }),
    },
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }), jump: t.trigger() },
  commands: {
    take: { args: { relic: t.ref("relic") }, returns: t.int() },
    build: { args: { x: t.int() } },
    refuse: {},
  },
  events: { taken: { label: t.string() } },
  materials: { stone: { solid: true, color: "#808080" }, wood: { solid: true, opaque: true, color: "#804000" } },
  settings: { prize: t.int() },
  joinArgs: { team: t.string() },
});

export const move = defineMove(game, (hero, input, { dt }) => {
  hero.x += input.dx * 5 * dt;
  if (input.jump) hero.jumps++;
});

export const CUP = {
  x: 1.5,
  y: -2,
  z: 0.25,
  lit: true,
  big: -(2 ** 53) + 1,
  weight: 2.75,
  ratio: Math.E,
  facing: Math.PI / 2,
  label: "성배 🏆",
  blob: Uint8Array.of(0, 1, 255),
  kind: "cup",
  uuid: "0190a5f0-0000-7000-8000-000000000001",
  marks: [{ at: 0.5, note: "old" }, { at: -1 }],
  plan: "guard it",
};

export const rules = defineRoom(game, {
  move,
  graceMs: 3_600_000,
  interest: { radius: 16 },
  world: {
    bounds: { min: [-16, -16, -16], max: [15, 15, 15] },
    generate: (chunk) => chunk.fill([-16, -1, -16], [15, -1, 15], "stone"),
  },
  onCreate(room) {
    const ring = room.spawn("relic", { kind: "ring", label: "ring", uuid: CUP.uuid });
    const cup = room.spawn("relic", { ...CUP, next: ring, secret: 77 }, { team: "red" });
    room.world.occupy(cup, [{ min: [4, 0, 4], max: [4, 1, 4] }], "wood");
    room.schedule(600_000, "dim", { relic: cup });
  },
  onJoin(room, player) {
    player.team = player.args.team;
    player.avatar = room.spawn("hero", {}, { owner: player });
  },
  commands: {
    take(room, player, { relic }) {
      room.emit("taken", { label: relic.label });
      room.destroy(relic);
      player.avatar.gold += room.settings.prize;
      return player.avatar.gold;
    },
    build(room, _player, { x }) {
      room.world.set(x, 0, 0, "wood");
    },
    refuse() {
      throw new RoomError("no");
    },
  },
  actions: {
    dim: {
      args: { relic: t.ref("relic") },
      run(_room, { relic }) {
        relic.lit = false;
      },
    },
  },
});

/** What Ann does. Halfway through, the room parks and wakes, so the last build is in the journal alone. */
export async function play(sim, ann) {
  ann.setInput({ dx: 1, jump: true });
  await sim.step(4);
  ann.setInput({ dx: 0 });
  const ring = ann.all("relic").find(({ kind }) => kind === "ring");
  const answers = [await sim.settle(ann.call("take", { relic: ring }))];
  answers.push(await sim.settle(ann.call("refuse").catch(({ code }) => code)));
  await sim.settle(ann.call("build", { x: -1 }));
  await sim.advance(7000);
  await sim.hibernate();
  await sim.settle(ann.call("build", { x: 3 }));
  await sim.step(10);
  return answers;
}
