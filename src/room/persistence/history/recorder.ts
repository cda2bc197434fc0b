// Turns what the game does into history's items. Before each first write under a cause it keeps the entity or the chunk as
// it was, and when the cause ends it compares that with what is there. So a change that was rolled back leaves nothing (HI1).
import { trusted, type Values } from "../../../base/data.ts";
import { LIMITS } from "../../../base/limits.ts";
import { pack } from "../../../base/msgpack.ts";
import type { Cause, EntityChange, SeatChange } from "../../../protocol/history.ts";
import { toRecorded } from "../../../protocol/recorded-values.ts";
import type { Block } from "../../../voxel/block.ts";
import type { HistorySettings, StoredEntity } from "../../core/config.ts";
import { JUMPED, type RowChanges, SPAWNED, type Transaction } from "../../core/transaction.ts";
import type { Witness } from "../../core/witness.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { Handle } from "../../world/handle.ts";
import type { ReadonlySlots } from "../../world/slots.ts";
import type { Terrain } from "../../world/terrain.ts";
import type { StoredEntry } from "../format-2/history-items.ts";
import {
  differingCells,
  differingFields,
  type Earlier,
  entityChanges,
  namedValues,
  rowChanges,
  type WrittenRow,
  withTags,
} from "./changes.ts";
import type { HistoryLog, NewItem } from "./log.ts";
import { Sampler } from "./sampler.ts";

/** A cause with more changes, or with more bytes than a page, gets several entries. */
const CHANGES_PER_ENTRY = 500;
/** What the room changes between the game's functions, such as the end of a seat. */
const BY_THE_ROOM: Cause = { kind: "hook", name: "room" };

interface Needs {
  settings: HistorySettings;
  transaction: Transaction<Handle>;
  slots: ReadonlySlots;
  terrain: Terrain;
  log: HistoryLog;
}

/** The transaction's witness, in a room that keeps history. */
export class Recorder implements Witness<Handle> {
  readonly sampler: Sampler;
  private cause: Cause | undefined;
  private readonly entities = new Map<Handle, Earlier>();
  private readonly blocks = new Map<number, Block>();
  /** By table and key. */
  private readonly rows = new Map<string, WrittenRow>();
  private notes: StoredEntry["changes"] = [];
  /** What has happened since the last commit, which gives it its time. */
  private items: NewItem[] = [];
  private migratedBytes = 0;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
    this.sampler = new Sampler(needs.slots.tables);
  }

  switchTo(cause: Cause | undefined): Cause | undefined {
    const last = this.cause;
    this.endCause();
    this.cause = cause;
    return last;
  }

  beforeWrite(entity: Handle, marks: number): void {
    const { $table: table, $row: row } = entity;
    let earlier = this.entities.get(entity);
    if (!earlier) {
      // History learns where it had got to, so that only the rest counts as this cause's doing.
      if (!(marks & SPAWNED)) this.sampler.sample(table, row);
      earlier = { values: marks & SPAWNED ? undefined : table.read(row), jumped: false };
      this.entities.set(entity, earlier);
    }
    if (marks & JUMPED) this.amend(earlier, { jumped: true });
  }

  noteMail(entity: Handle, way: Earlier["way"]): void {
    const earlier = this.entities.get(entity);
    if (earlier) this.amend(earlier, { way });
  }

  private amend(earlier: Earlier, amended: Partial<Earlier>): void {
    const { jumped, way } = earlier;
    this.needs.transaction.onRollback(() => Object.assign(earlier, { jumped, way }));
    Object.assign(earlier, amended);
  }

  beforeEdit(key: number, current: () => Block): void {
    if (!this.blocks.has(key)) this.blocks.set(key, current());
  }

  noteRow(table: string, key: string, old: Values | undefined, now: Values | undefined): void {
    const name = `${table} ${key}`;
    const last = this.rows.get(name);
    this.needs.transaction.onRollback(() => (last ? this.rows.set(name, last) : this.rows.delete(name)));
    this.rows.set(name, { table, key, old: last ? last.old : old, now });
  }

  noteSeat(change: SeatChange): void {
    this.needs.transaction.onRollback(() => this.notes.pop());
    this.notes.push(change);
  }

  private endCause(): void {
    const { entities, blocks, rows, notes, cause = BY_THE_ROOM } = this;
    if (entities.size + blocks.size + rows.size + notes.length === 0) return;
    const { terrain } = this.needs;
    const [changes, afterwards]: StoredEntry["changes"][] = [[], []];
    this.takeSamples();
    for (const [entity, earlier] of entities) {
      if (entity.alive) this.sampler.learn(entity.$table, entity.$row);
      const [change, end] = entityChanges(entity, earlier);
      if (change) changes.push(change);
      if (end) afterwards.push(end);
    }
    for (const [key, block] of blocks) {
      const now = terrain.blockAt(key);
      const change = now && now !== block && differingCells(key, block, now, terrain.world.materials);
      if (change) changes.push(change);
    }
    this.addEntries(cause, changes.concat([...rows.values()].flatMap(rowChanges), notes));
    this.addEntries(cause, afterwards);
    entities.clear();
    blocks.clear();
    rows.clear();
    this.notes = [];
  }

  private addEntries({ args, ...given }: Cause, changes: StoredEntry["changes"]): void {
    if (changes.length === 0) return;
    const named = Object.entries({ ...given, args: args && toRecorded(args) });
    const cause = Object.fromEntries(named.filter(([, value]) => value !== undefined));
    const add = (some: StoredEntry["changes"]): void => {
      const body = some.length <= CHANGES_PER_ENTRY && pack({ cause, changes: some });
      if (body && (body.length <= LIMITS.pageLength || some.length === 1)) {
        this.items.push({ kind: "entry", body, isJournalled: true });
        return;
      }
      const count = body ? Math.ceil(some.length / Math.ceil(body.length / LIMITS.pageLength)) : CHANGES_PER_ENTRY;
      for (let first = 0; first < some.length; first += count) add(some.slice(first, first + count));
    };
    add(changes);
  }

  private takeSamples(): void {
    for (const first of [true, false]) {
      const samples = this.sampler.take(first);
      if (samples) this.items.push({ kind: "samples", body: pack(samples), isJournalled: first });
    }
  }

  /** A stored entity has been taken to the game in force. `now` is undefined if `migrate` has dropped it. */
  noteUpgrade(
    id: number,
    old: StoredEntity,
    tags: unknown,
    now: { table: EntityTable; values: unknown[] } | undefined,
  ): void {
    if (this.migratedBytes > LIMITS.migrationHistoryBytes) return;
    const key = { id, generation: this.needs.slots.generations[id] };
    const before = withTags({ ...old.fields }, tags);
    const [type, after] = [now?.table.name, now ? namedValues(now.table, now.values) : {}];
    const changeOf = (op: EntityChange["op"], type: string, from: Values, to: Values): EntityChange[] => {
      const fields = differingFields(from, to, () => true);
      const ownerId = trusted<string | undefined>(before.ownerId) ?? null;
      return fields || op !== "change" ? [{ op, type, ...key, ownerId, before: {}, after: {}, ...fields }] : [];
    };
    const changes =
      type === old.type ? changeOf("change", type, before, after) : changeOf("destroy", old.type, before, {});
    if (type !== undefined && type !== old.type) changes.push(...changeOf("spawn", type, {}, after));
    if (changes.length === 0) return;
    this.addEntries({ kind: "hook", name: "migrate" }, changes);
    this.migratedBytes += this.items.at(-1)?.body.length ?? 0;
    if (this.migratedBytes > LIMITS.migrationHistoryBytes)
      this.items = [{ kind: "gap", body: pack(null), isJournalled: true }];
  }

  /**
   * At boot, learns the volatile fields. After a crash it records them all, since storage may have them from any moment
   * since the last checkpoint.
   */
  start(crashed: boolean): void {
    this.sampler.learnAll();
    if (crashed) this.sampler.sampleAll(true);
  }

  /** What a replay has to undo before it comes to the log. */
  uncommitted(): readonly NewItem[] {
    this.endCause();
    this.takeSamples();
    return this.items;
  }

  /** Takes in a tick. With `motion`, that includes how these entities have moved. */
  endTick({ ids }: RowChanges): void {
    const { settings, slots } = this.needs;
    this.endCause();
    for (let i = 0; settings.motion && i < ids.count; i++) {
      const id = ids.items[i];
      this.sampler.sample(slots.tableOf(id), slots.rows[id]);
    }
  }

  /** The journal is about to store an entity's volatile fields, so history must not lose what they were before. */
  anchor(id: number): void {
    const { slots } = this.needs;
    this.sampler.sampleOnce(slots.tableOf(id), slots.rows[id]);
  }

  /** Samples all entities, when some pages have been stored and the rest of their checkpoint has not. */
  anchorAll(): void {
    this.endCause();
    this.sampler.sampleAllOnce();
    this.commit();
  }

  /** Hands the log all that has happened. */
  commit(): void {
    this.endCause();
    this.takeSamples();
    for (const item of this.items.splice(0)) this.needs.log.add(item);
  }

  /** Samples every volatile field, so that history has them as each checkpoint does. */
  checkpoint(): void {
    this.endCause();
    this.sampler.sampleAll();
    this.commit();
    this.sampler.period++;
  }
}
