// Players who walk about a plane of 256², among creatures that do.
import { defineGame, defineMove, defineRoom, type Entity, t } from "../../src/index.ts";
import { Plane } from "../rooms/plane.ts";

export const SIDE = 256;
export const CREATURES = { entities: 1000, side: SIDE, clients: 0, radius: 48 };

const axis = () => t.fixed({ min: -1, max: 1 });
const unit = () => ({ ...t.position(), yaw: t.angle({ bits: 8, volatile: true }), hp: t.int({ default: 100 }) });

export const game = defineGame({
  name: "arena",
  entities: { hero: unit(), creature: unit() },
  avatar: "hero",
  input: { dx: axis(), dz: axis() },
  settings: { creatures: t.bool() },
});

export type Input = { dx: number; dz: number };
/** What the creatures do. In a fight they move, and one loses `hp` in every tick. */
export type Mode = "move" | "fight" | "rest";

export function walk(hero: { x: number; z: number; yaw: number }, { dx, dz }: Input, dt: number): void {
  if (dx === 0 && dz === 0) return;
  hero.x = Math.min(SIDE, Math.max(0, hero.x + 5 * dx * dt));
  hero.z = Math.min(SIDE, Math.max(0, hero.z + 5 * dz * dt));
  hero.yaw = Math.atan2(dz, dx);
}

export const move = defineMove(game, (hero, input, { dt }) => walk(hero, input, dt));

interface Memory {
  plane: Plane;
  creatures: Entity<typeof game, "creature">[];
  mode: Mode;
}

/** With a radius of 0, every player sees everything. */
export const arenaRules = (radius: number) =>
  defineRoom(game, {
    move,
    maxPlayers: 1000,
    interest: radius > 0 ? { radius } : undefined,
    memory: (): Memory => ({ plane: new Plane(CREATURES), creatures: [], mode: "rest" }),
    onCreate(room) {
      const { plane, creatures } = room.memory;
      if (!room.settings.creatures) return;
      for (const [i, x] of plane.x.entries()) creatures.push(room.spawn("creature", { x, z: plane.z[i] }));
    },
    onJoin(room, player) {
      player.avatar = room.spawn("hero", { x: room.random() * SIDE, z: room.random() * SIDE }, { owner: player });
    },
    onTick(room) {
      const { plane, creatures, mode } = room.memory;
      if (mode === "rest") return;
      plane.step();
      for (let i = 0; i < plane.movers; i++) {
        creatures[i].x = plane.x[i];
        creatures[i].z = plane.z[i];
        creatures[i].yaw = plane.yaw[i];
      }
      if (mode === "fight") creatures[plane.hurt[0]].hp--;
    },
    actions: {
      /** The id, x and z of each hero in turn. */
      places: { args: {}, run: (room) => room.all("hero").flatMap(({ id, x, z }) => [id, x, z]) },
      mode: {
        args: { mode: t.enum(["move", "fight", "rest"]) },
        run(room, { mode }) {
          room.memory.mode = mode;
        },
      },
    },
  });
