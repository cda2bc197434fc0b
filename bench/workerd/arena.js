// Players who walk about a plane of 256², among creatures that do.
import { defineGame, defineMove, defineRoom, t } from "../../src/index.ts";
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

export const move = defineMove(game, (hero, { dx, dz }, { dt }) => {
  if (dx === 0 && dz === 0) return;
  hero.x = Math.min(SIDE, Math.max(0, hero.x + 5 * dx * dt));
  hero.z = Math.min(SIDE, Math.max(0, hero.z + 5 * dz * dt));
  hero.yaw = Math.atan2(dz, dx);
});

/** The action `mode` has the creatures "move", "fight" (one loses `hp` in every tick as well) or "rest". */
export const rules = defineRoom(game, {
  move,
  maxPlayers: 1000,
  interest: { radius: 48 },
  memory: () => ({ plane: new Plane(CREATURES), creatures: [], mode: "rest" }),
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
    mode: {
      args: { mode: t.enum(["move", "fight", "rest"]) },
      run(room, { mode }) {
        room.memory.mode = mode;
      },
    },
  },
});
