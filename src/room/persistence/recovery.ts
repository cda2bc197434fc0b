// Bringing a stored room into memory: the checkpoint, and then each journal entry after it. Nothing here writes, so a
// room that is refused is left as it was (ST5, ST6).
import { messageOf, RoomError } from "../../base/errors.ts";
import { checkShape } from "../../storage/shapes.ts";
import { HEAD, type Store } from "../../storage/store.ts";
import { paletteOfWhole } from "../../voxel/block-codec.ts";
import type { Clock } from "../core/clock.ts";
import type { Config } from "../core/config.ts";
import type { Seats } from "../players/seats.ts";
import type { Entities } from "../world/entities.ts";
import type { MaterialList } from "../world/material-list.ts";
import type { Terrain } from "../world/terrain.ts";
import type { Shelves } from "./format-2/shelves.ts";
import type { HistoryLog } from "./history/log.ts";
import type { Recorder } from "./history/recorder.ts";
import { readerOf } from "./readers.ts";
import type { Regions } from "./regions.ts";
import type { DurableParts, EntityUpgrader, Entry, StoredRoom } from "./stored.ts";
import { Upgrade } from "./upgrade.ts";

export function readStoredRoom(store: Store, config: Config): StoredRoom {
  return namingDamage(() => {
    const head = store.meta.require(HEAD);
    return readerOf(head).room(head.bytes, store, config);
  });
}

interface Needs {
  config: Config;
  epoch: number;
  clock: Clock;
  entities: Entities;
  terrain: Terrain;
  regions: Regions;
  materials: MaterialList;
  seats: Seats;
  parts: DurableParts;
  shelves: Shelves;
  historyLog: HistoryLog;
  recorder: Recorder | undefined;
}

export interface Recovered {
  /** The last tick that was stored. */
  tick: number;
  /** How much of storage is not as this release, under these rules, would have written it. */
  outdated: "everything" | "definition" | undefined;
}

/** Fills a room that has just been wired. */
export class Recovery {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** `inUse` is for a second try, after `AdditionInUse`. */
  run(stored: StoredRoom, inUse: boolean): Recovered {
    const { config, entities, materials, seats, parts, shelves, historyLog } = this.needs;
    return namingDamage(() => {
      historyLog.open();
      const upgrade = stored.definition && new Upgrade(stored.definition, config, entities, inUse);
      const keepsPages = stored.keepsPages && !upgrade?.migrates;
      let tick = 0;
      for (const entry of stored.readEntries(parts, shelves)) {
        this.apply(entry);
        tick = entry.tick;
      }
      upgrade?.checkUnused(stored.settings, () => this.usedMaterials());
      if (upgrade) materials.upgrade(config.game.materials);
      this.loadSlots(stored, keepsPages ? undefined : upgrade, tick);
      if (upgrade) seats.followRenamedTypes();
      return { tick, outdated: keepsPages ? upgrade && "definition" : "everything" };
    });
  }

  /** The patches come first, since chunks need the materials. */
  private apply({ patches, chunks }: Entry): void {
    for (const [name, part] of Object.entries(this.needs.parts)) {
      if (Object.hasOwn(patches, name)) part.apply(checkShape(part.shape, patches[name], `record of ${name}`));
    }
    for (const [key, chunk] of chunks) this.needs.terrain.applyStored(key, chunk);
  }

  /** Reads every stored chunk's palette, a region at a time. */
  private usedMaterials(): Set<string> {
    const { terrain, regions } = this.needs;
    const { materials } = terrain.world;
    const used = new Set<string>();
    const note = (bytes: Uint8Array) => {
      for (const id of paletteOfWhole(bytes, materials.length)) used.add(materials[id].name);
    };
    for (const key of terrain.unsaved.keys()) note(terrain.encode(key));
    for (const index of regions.indexes()) {
      for (const [key, { bytes }] of regions.read(index).chunks) if (!terrain.unsaved.has(key)) note(bytes);
    }
    return used;
  }

  private loadSlots(stored: StoredRoom, upgrade: Upgrade | undefined, tick: number): void {
    const { epoch, clock, entities, shelves, historyLog, recorder } = this.needs;
    entities.load((loader) => {
      const upgradeEntity: EntityUpgrader = (id, old, tags) => {
        // `migrate` may change what it is given.
        const stored = historyLog.continues ? { ...old, fields: { ...old.fields } } : undefined;
        const upgraded = upgrade?.entity(old, tags);
        if (stored) recorder?.noteUpgrade(id, stored, tags, upgraded);
        if (upgraded) upgraded.table.write(loader.entity(id, upgraded.table), upgraded.values);
        else loader.tombstone({ id, version: tick, epoch, atMs: clock.nowMs });
      };
      stored.readSlots({ loader, tables: entities.slots.tables, shelves, upgrade: upgrade && upgradeEntity });
    });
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
