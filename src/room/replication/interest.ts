import type { IntList } from "../../base/int-list.ts";
import type { EntityTags } from "../../schema/tags.ts";
import type { Config } from "../core/config.ts";
import type { RoomLog } from "../core/log.ts";
import type { Seat } from "../players/seat.ts";
import { EVERYONE, OWNER, TEAM } from "../world/columns.ts";
import type { EntityTable } from "../world/entity-table.ts";
import type { Handle } from "../world/handle.ts";
import type { Overlays } from "../world/overlays.ts";
import type { ReadonlySlots } from "../world/slots.ts";
import type { PublishedTable } from "./published.ts";
import { PARENT_HIDDEN } from "./view.ts";
import type { Viewpoint } from "./viewpoint.ts";

/** In place of an audience: why an entity is not disclosed. */
const TOO_FAR = -1;
export const DENIED = -2;

export interface VisibilityCallbacks {
  /** By type: the game's `visible` rule, where it has one. */
  readonly visible: readonly (((handle: Handle | undefined, seat: Seat) => unknown) | undefined)[];
}

interface Needs {
  config: Config;
  log: RoomLog;
  slots: ReadonlySlots;
  overlays: Overlays;
  game: VisibilityCallbacks;
}

/** Decides what a player may see (DS1): first who is near enough, and then, apart from that, who is allowed. */
export class Interest {
  /** Whether distance hides anything, and whether any type has a `visible` rule. */
  readonly limited: boolean;
  readonly guarded: boolean;
  private readonly radius: number;
  private readonly margin: number;
  private readonly height: number;
  private readonly rules: VisibilityCallbacks["visible"];
  private readonly needs: Needs;

  constructor(needs: Needs) {
    const { interest, visible } = needs.config;
    this.needs = needs;
    this.limited = interest !== undefined;
    this.guarded = visible.size > 0;
    this.radius = interest?.radius ?? 0;
    this.margin = interest?.margin ?? 0;
    this.height = interest?.height ?? 0;
    this.rules = needs.game.visible;
  }

  /** Fills `found` with every row of a table that may be near enough, and returns whether all of them are. */
  search(from: Viewpoint, table: EntityTable, found: IntList): boolean {
    const { position } = table;
    if (!position || !this.limited) {
      table.findAll(found);
      return true;
    }
    const overlays = this.needs.overlays.any;
    // What is already in view is looked at anyway, so the search needs no margin.
    const reach = this.radius + (overlays ? position.grid.cellSize : 0);
    if (from.x === Infinity) found.count = 0;
    else table.findNear(from.x, from.z, reach, found);
    return !overlays && this.height === Infinity;
  }

  /** Whether the player's audience is `EVERYONE` for every entity of a type that is near enough and not its own. */
  isPlain(from: Viewpoint, { table, audiences }: PublishedTable): boolean {
    return this.rules[table.index] === undefined && (audiences[TEAM] === EVERYONE || from.team === null);
  }

  /** The player's audience for an entity, or `TOO_FAR` or `DENIED`. One that is `inView` already gets the margin. */
  audienceOf(
    from: Viewpoint,
    { table, audiences }: PublishedTable,
    row: number,
    inView: boolean,
    handle?: Handle,
  ): number {
    const tags = table.tags[row];
    if (tags !== undefined && tags.ownerId === from.seat.id) return audiences[OWNER];
    if (!this.isNear(from, table, row, inView ? this.margin : 0, tags)) return TOO_FAR;
    if (this.guarded && !this.permits(from.seat, table, row, handle)) return DENIED;
    return tags?.team !== undefined && tags.team === from.team ? audiences[TEAM] : EVERYONE;
  }

  /** The audience as a view keeps it: with `PARENT_HIDDEN` added if the entity is attached to one that is denied. */
  standingOf(from: Viewpoint, type: PublishedTable, row: number, inView: boolean): number {
    const audience = this.audienceOf(from, type, row, inView);
    const attachment = this.guarded && audience > 0 ? type.table.tags[row]?.attachment : undefined;
    const parent = attachment && this.needs.slots.get(attachment);
    if (!parent || parent.ownerId === from.seat.id) return audience;
    return this.permits(from.seat, parent.$table, parent.$row, parent) ? audience : audience + PARENT_HIDDEN;
  }

  isNear(from: Viewpoint, { position }: EntityTable, row: number, margin: number, tags?: EntityTags): boolean {
    if (position === undefined || !this.limited) return true;
    const { x, y, z } = position;
    if (this.reaches(x.exact[row] - from.x, y.exact[row] - from.y, z.exact[row] - from.z, margin)) return true;
    return tags?.overlay !== undefined && this.reachesOverlay(from, tags.overlay, margin);
  }

  private reachesOverlay(from: Viewpoint, { boxes }: NonNullable<EntityTags["overlay"]>, margin: number): boolean {
    return boxes.some(({ min, max }) => {
      const gap = (axis: number, at: number) => Math.max(min[axis] - at, 0, at - max[axis] - 1);
      return this.reaches(gap(0, from.x), gap(1, from.y), gap(2, from.z), margin);
    });
  }

  private reaches(dx: number, dy: number, dz: number, margin: number): boolean {
    const radius = this.radius + margin;
    return dx * dx + dz * dz <= radius * radius && Math.abs(dy) <= this.height + margin;
  }

  private permits(seat: Seat, table: EntityTable, row: number, handle: Handle | undefined): boolean {
    const rule = this.rules[table.index];
    try {
      return rule === undefined || Boolean(rule(handle ?? this.needs.slots.handlesOf(table).at(row), seat));
    } catch (error) {
      this.needs.log.report(`visible.${table.name}`, error, { playerId: seat.id });
      return false;
    }
  }
}
