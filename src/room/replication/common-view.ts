// Where neither distance nor a rule hides anything, all the connections that are up to date are owed the same news. So one
// view is kept for them all, its sections are encoded once, and their own views stand still. A connection has its own
// again as soon as it falls behind, runs short of budget or has private news, and comes back when it has caught up.
import { IntList } from "../../base/int-list.ts";
import { DESTROYED } from "../../protocol/frames.ts";
import { NO_TAGS } from "../../schema/tags.ts";
import type { WorldChanges } from "../world/changes.ts";
import { EVERYONE, OWNER, TEAM } from "../world/columns.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import type { EntitySection, FrameEncoder } from "./frame-encoder.ts";
import { IdSet } from "./id-set.ts";
import type { PublishedTable } from "./published.ts";
import type { PublishedTick } from "./publisher.ts";
import { BASELINE, EntityView, OWED_SINCE } from "./view.ts";
import type { Viewer } from "./viewer.ts";

const NO_IDS = new IntList();

/** The one view, and its encoded news, for all the connections that see everything and are up to date. */
export class CommonView {
  /** Undefined while nobody shares it. */
  private view: EntityView | undefined;
  private news: EntitySection | undefined;
  private readonly changed = new IdSet();
  private readonly changedIds = new IntList();
  private readonly owed = new IntList();
  /** Who has private news in this tick: these owners and teams, and whoever was sent private fields of these entities. */
  private readonly owners = new Set<string | undefined>();
  private readonly teams = new Set<string | null | undefined>();
  private reassigned: number[] = [];
  private readonly slots: ReadonlySlots;
  private readonly types: readonly PublishedTable[];

  constructor(slots: ReadonlySlots, types: readonly PublishedTable[]) {
    this.slots = slots;
    this.types = types;
  }

  /** Brings it up to date and encodes its news, which count as sent only at `endTick`. */
  beginTick(published: PublishedTick, { destroyed }: WorldChanges, encoder: FrameEncoder): void {
    const { view } = this;
    if (!view) return;
    this.update(view, published);
    this.findPrivateNews(published, destroyed);
    const section = encoder.allNews(view, this.owed, Infinity, true);
    this.news = section && { ...section, bytes: section.bytes?.slice(), motion: section.motion?.slice() };
  }

  private update(view: EntityView, { tick, changedIds: unsorted }: PublishedTick): void {
    const { slots, types, changed, changedIds } = this;
    const leaving: number[] = [];
    const entering: number[] = [];
    changed.fit(slots.count);
    for (let i = 0; i < unsorted.count; i++) changed.add(unsorted.items[i]);
    changed.drainInto(changedIds);
    for (let i = 0, place = 0; i < changedIds.count; i++) {
      const id = changedIds.items[i];
      place = view.seek(id, place);
      const inView = place < view.end && view.entries[place] === id;
      if (slots.contents[id] < LIVE) {
        if (inView) view.oweDespawn({ id, generation: slots.generations[id], reason: DESTROYED });
        if (inView) leaving.push(place);
      } else if (!inView) {
        entering.push(id, EVERYONE);
      } else if (types[slots.contents[id] - LIVE].changedAt[slots.rows[id]] > view.entries[place + BASELINE]) {
        view.entries[place + OWED_SINCE] = tick;
      }
    }
    view.remove(leaving);
    view.insert(entering, tick);
    this.owed.reset(changedIds.count);
    view.listOwedAmong(changedIds, this.owed);
  }

  /** Any record of an entity with private fields is its own for those who may see them. A step is not. */
  private findPrivateNews({ tick, stepCodes }: PublishedTick, destroyed: WorldChanges["destroyed"]): void {
    const { slots, types, changedIds, owners, teams } = this;
    owners.clear();
    teams.clear();
    this.reassigned = [];
    if (types.every(({ audiences }) => audiences[OWNER] === EVERYONE)) return;
    for (const { handle } of destroyed) {
      if (types[handle.$table.index].audiences[OWNER] > EVERYONE) this.reassigned.push(handle.id);
    }
    for (let i = 0; i < changedIds.count; i++) {
      const id = changedIds.items[i];
      const type = slots.contents[id] >= LIVE ? types[slots.contents[id] - LIVE] : undefined;
      const row = slots.rows[id];
      if (!type || type.audiences[OWNER] === EVERYONE) continue;
      const hasRecord = type.changedAt[row] === tick && !stepCodes.has(id);
      const { ownerId, team } = type.table.tags[row] ?? NO_TAGS;
      if (hasRecord || type.privateAt[row] === tick) owners.add(ownerId);
      // Leaving the common view shows in a client's bytes, so an owner's secret must not move the team (DS2).
      const forTeam = type.audiences[TEAM] > EVERYONE && (hasRecord || type.changedPrivately(row, TEAM, tick - 1));
      if (forTeam && team !== undefined) teams.add(team);
      if (type.columns[type.columns.length - 1].changedAt[row] === tick) this.reassigned.push(id);
    }
  }

  /** This tick's news for a viewer that shares the view. Undefined if they are not right for it, or too many bytes. */
  newsFor({ viewpoint, view: own, flow }: Viewer): EntitySection | undefined {
    const { news, owners, teams, reassigned } = this;
    const { seat } = viewpoint;
    if (!news || (news.recordBytes > 0 && news.recordBytes > flow.allowance) || seat.team !== viewpoint.team)
      return undefined;
    if (owners.has(seat.id) || teams.has(seat.team)) return undefined;
    for (const id of reassigned) if ((own.sentAudience(id) ?? EVERYONE) !== EVERYONE) return undefined;
    return news;
  }

  /** `viewers` are those that may go on sharing it, or begin to. */
  endTick(tick: number, viewers: readonly Viewer[]): void {
    if (viewers.length === 0) this.view = undefined;
    else if (this.view) this.view.markSent(this.owed, tick);
    else this.view = this.open();
    const { view } = this;
    if (!view) return;
    view.markStepped(tick, NO_IDS);
    for (const viewer of viewers) viewer.share(view);
  }

  /**
   * Makes the view from every live entity. Each baseline is the entity's last change, which every sharing viewer has
   * had, and at least 1, since 0 would owe a spawn.
   */
  private open(): EntityView {
    const { slots, types } = this;
    const view = new EntityView();
    const entries = [];
    for (let id = 0; id < slots.count; id++) {
      const type = slots.contents[id] >= LIVE ? types[slots.contents[id] - LIVE] : undefined;
      if (type) entries.push({ id, baseline: type.changedAt[slots.rows[id]] || 1, audience: EVERYONE });
    }
    view.restore(entries);
    return view;
  }
}
