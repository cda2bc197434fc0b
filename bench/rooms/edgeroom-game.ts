import { defineGame, defineRoom, type Entity, t } from "../../src/index.ts";
import { LARGEST_STAT, Plane, STATS, type Workload } from "./plane.ts";

/** Positions and yaw are volatile. `hp`, spawns and destroys are durable, so every tick commits a row. */
const fields = { ...t.position(), yaw: t.angle({ bits: 8, volatile: true }), hp: t.int({ min: 0, max: 255 }) };

export const game = defineGame({ name: "plane", entities: { unit: fields } });

/** A wide game's further fields are durable too. They are reached by name, so its type leaves them out. */
export function gameFor({ wide }: Workload): typeof game {
  if (!wide) return game;
  const stats: object = Object.fromEntries(STATS.map((name) => [name, t.int({ min: 0, max: LARGEST_STAT })]));
  return defineGame({ name: "plane", entities: { unit: { ...fields, ...stats } } });
}

type Unit = Entity<typeof game, "unit">;

export interface PlaneOptions {
  graceMs?: number;
  history?: { motion?: boolean };
}

/** A player's name is the number of the mover that it follows. The action `freeze` stops the plane. */
export function planeRules(workload: Workload, { graceMs = 30_000, history }: PlaneOptions = {}) {
  const { radius, clients, wide } = workload;
  const valuesOf = (plane: Plane, i: number) => {
    const values = { x: plane.x[i], z: plane.z[i], yaw: plane.yaw[i], hp: plane.hp[i] };
    return wide ? { ...values, ...plane.statsOf(i) } : values;
  };
  return defineRoom(gameFor(workload), {
    maxPlayers: Math.max(1, clients),
    graceMs,
    history,
    idleMs: Infinity,
    interest: radius > 0 ? { radius, margin: 0 } : undefined,
    memory: () => ({ plane: new Plane(workload), units: [] as Unit[], steps: 0, frozen: false }),
    onCreate(room) {
      const { plane, units } = room.memory;
      for (let i = 0; i < workload.entities; i++) units.push(room.spawn("unit", valuesOf(plane, i)));
    },
    onJoin(room, player) {
      player.viewAt = room.memory.units[Number(player.name)];
    },
    onTick(room) {
      const { plane, units, frozen } = room.memory;
      if (frozen || units.length === 0 || (room.memory.steps === 0 && room.players.length < clients)) return;
      room.memory.steps++;
      plane.step();
      for (const i of plane.replaced) {
        room.destroy(units[i]);
        units[i] = room.spawn("unit", valuesOf(plane, i));
      }
      for (const i of plane.hurt) units[i].hp = plane.hp[i];
      plane.assignStats(units);
      const { x, z, yaw, movers } = plane;
      for (let i = 0; i < movers; i++) {
        const unit = units[i];
        unit.x = x[i];
        unit.z = z[i];
        unit.yaw = yaw[i];
      }
    },
    actions: {
      steps: { args: {}, run: (room) => room.memory.steps },
      /** Destroys the last so many entities and spawns them again, which leaves that many tombstones. */
      renew: {
        args: { count: t.int() },
        run(room, { count }) {
          const { plane, units } = room.memory;
          for (let i = units.length - count; i < units.length; i++) {
            room.destroy(units[i]);
            units[i] = room.spawn("unit", valuesOf(plane, i));
          }
        },
      },
      freeze: {
        args: {},
        run(room) {
          room.memory.frozen = true;
          return room.memory.steps;
        },
      },
    },
  });
}
