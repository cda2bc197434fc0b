import { NO_TAGS, type Tags } from "../../schema/tags.ts";
import { sameValue } from "../../schema/values.ts";
import type { RoomState } from "../state.ts";
import type { Handle } from "./handle.ts";

/** Entities' owners, teams and overlays, and the indexes that follow from them. */
export class Tagging {
  /** The entities that have an overlay, and those whose overlay reaches further from them than a cell of the grid. */
  readonly overlaid = new Set<Handle>();
  readonly sprawling = new Set<Handle>();
  private readonly byOwner = new Map<string, Set<Handle>>();
  private readonly state: RoomState;

  constructor(state: RoomState) {
    this.state = state;
  }

  ownedBy(playerId: string): ReadonlySet<Handle> | undefined {
    return this.byOwner.get(playerId);
  }

  /** Changes some of a live entity's tags. Unless it has a team of its own, it takes its owner's. */
  change(handle: Handle, changed: Partial<Tags> = {}): void {
    const { changes, seats } = this.state;
    const before = handle.$tags;
    const tags = { ...(before ?? NO_TAGS), ...changed };
    if (!tags.ownTeam)
      tags.team = tags.ownerId === undefined ? undefined : (seats.get(tags.ownerId)?.team ?? undefined);
    const after = sameValue(tags, NO_TAGS) ? undefined : tags;
    if (sameValue(before, after)) return;
    changes.touch(handle);
    handle.$table.tagsColumn.set(handle.$row, after);
    handle.$table.tagsColumn.assigned = true;
    this.reindex(handle, before, after);
  }

  /** Has a player's entities follow a change of that player's team. */
  followTeam(playerId: string): void {
    for (const handle of this.byOwner.get(playerId) ?? []) this.change(handle);
  }

  /** Moves an entity between the indexes, and back again on a rollback. */
  reindex(handle: Handle, before: Tags | undefined, after: Tags | undefined): void {
    if (before === after) return;
    this.state.changes.onRollback(() => this.reindex(handle, after, before));
    if (before?.ownerId !== after?.ownerId) this.changeOwner(handle, before?.ownerId, after?.ownerId);
    if (before?.overlay === after?.overlay) return;
    const { world } = this.state.terrain;
    if (after?.overlay) {
      world.place(handle, after.overlay.boxes, after.overlay.material);
      this.overlaid.add(handle);
      this.sprawling.add(handle);
    } else {
      world.remove(handle);
      this.overlaid.delete(handle);
      this.sprawling.delete(handle);
    }
  }

  private changeOwner(handle: Handle, before: string | undefined, after: string | undefined): void {
    if (before !== undefined) {
      const owned = this.byOwner.get(before);
      owned?.delete(handle);
      if (owned?.size === 0) this.byOwner.delete(before);
    }
    if (after !== undefined) this.byOwner.set(after, (this.byOwner.get(after) ?? new Set()).add(handle));
  }

  /** Works out again whether an entity's overlay sprawls, after either has moved. */
  measure(handle: Handle): void {
    const { $table: table, $row: row } = handle;
    const boxes = table.tags[row]?.overlay?.boxes;
    if (!boxes || !table.position) return;
    const [x, z] = [table.position.x.exact[row], table.position.z.exact[row]];
    const reaches = boxes.map(({ min, max }) =>
      Math.hypot(Math.max(x - min[0], max[0] + 1 - x), Math.max(z - min[2], max[2] + 1 - z)),
    );
    if (Math.max(...reaches) > table.position.grid.cellSize) this.sprawling.add(handle);
    else this.sprawling.delete(handle);
  }
}
