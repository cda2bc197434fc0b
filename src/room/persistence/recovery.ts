// Bringing a stored room into memory: the checkpoint, and then each journal entry after it. Nothing here writes, so a
// room that is refused is left as it was (ST5, ST6).
import { messageOf, RoomError } from "../../base/errors.ts";
import { carryOrDefault } from "../../schema/compatibility.ts";
import { checkShape } from "../../storage/shapes.ts";
import { HEAD, type Store } from "../../storage/store.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Seats } from "../players/seats.ts";
import type { Entities } from "../world/entities.ts";
import type { MaterialList } from "../world/room-world.ts";
import type { Terrain } from "../world/terrain.ts";
import { readerOf } from "./readers.ts";
import type { DurableParts, Entry, StoredRoom } from "./stored.ts";
import { Upgrade } from "./upgrade.ts";

export function readStoredRoom(store: Store, config: Config): StoredRoom {
  return namingDamage(() => {
    const head = store.meta.require(HEAD);
    const stored = readerOf(head).room(head.bytes, store, config);
    return { ...stored, settings: carryOrDefault(config.game.settings, stored.settings) };
  });
}

interface Needs {
  config: Config;
  epoch: number;
  clock: Clock;
  entities: Entities;
  terrain: Terrain;
  materials: MaterialList;
  seats: Seats;
  parts: DurableParts;
}

/** Fills a room that has just been wired. */
export class Recovery {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Returns the last tick that was stored. */
  run(stored: StoredRoom): number {
    const { config, entities, materials, seats } = this.needs;
    const { definition, checkpoint, journal } = stored;
    const { tick } = journal.at(-1) ?? checkpoint;
    namingDamage(() => {
      const upgrade = definition && new Upgrade(definition, config, entities);
      for (const entry of [checkpoint, ...journal]) this.apply(entry);
      if (upgrade) materials.upgrade(config.game.materials);
      this.loadSlots(stored, upgrade, tick);
      if (upgrade) seats.followRenamedTypes();
    });
    return tick;
  }

  /** The patches come first, since chunks need the materials. */
  private apply({ patches, chunks }: Entry): void {
    for (const [name, part] of Object.entries(this.needs.parts)) {
      if (Object.hasOwn(patches, name)) part.apply(checkShape(part.shape, patches[name], `record of ${name}`));
    }
    for (const [key, chunk] of chunks) this.needs.terrain.replay(key, chunk);
  }

  private loadSlots(stored: StoredRoom, upgrade: Upgrade | undefined, tick: number): void {
    const { epoch, clock, entities } = this.needs;
    entities.load((loader) =>
      stored.readSlots(loader, entities.slots.tables, (id, old, tags) => {
        const upgraded = upgrade?.entity(old, tags);
        if (upgraded) loader.entity(id, upgraded.table, (row) => upgraded.table.write(row, upgraded.values));
        else loader.tombstone({ id, version: tick, epoch, atMs: clock.nowMs });
      }),
    );
  }
}

/** Contents that contradict each other trip the code that reads them. SQLite's own failures are plain errors. */
function namingDamage<T>(read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof TypeError || cause instanceof RangeError)) throw cause;
    throw new RoomError("corrupt", `The stored room cannot be read: ${messageOf(cause)}`, { cause });
  }
}
