import { RoomError, show } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import type {
  Area,
  EntityPage,
  InspectedEntity,
  InspectedPlayer,
  InspectedRules,
  InspectedTable,
  InspectedTombstone,
  Marker,
  RoomMap,
  RoomStatus,
  RowPage,
  TerrainMap,
} from "../../../protocol/inspection.ts";
import { refTo } from "../../../schema/values.ts";
import type { Box } from "../../../voxel/types.ts";
import type { Clock } from "../../core/clock.ts";
import type { Config } from "../../core/config.ts";
import type { RoomLog } from "../../core/log.ts";
import type { RoomIdentity } from "../../core/metadata.ts";
import type { Platform } from "../../core/platform.ts";
import type { StateBudget } from "../../core/state-budget.ts";
import type { Courier } from "../../jobs/mail/courier.ts";
import type { HistoryLog } from "../../persistence/history/log.ts";
import type { Regions } from "../../persistence/regions.ts";
import type { Connections } from "../../players/connections.ts";
import type { Seat } from "../../players/seat.ts";
import type { Seats } from "../../players/seats.ts";
import type { Replicator } from "../../replication/replicator.ts";
import type { EntityView } from "../../replication/view.ts";
import type { Viewer } from "../../replication/viewer.ts";
import { SERVER } from "../../world/columns.ts";
import type { Handle } from "../../world/handle.ts";
import { BURIED, type ReadonlySlots } from "../../world/slots.ts";
import type { Tables } from "../../world/tables/tables.ts";
import type { Terrain } from "../../world/terrain.ts";
import type { Pacer } from "../pacer.ts";
import type { Receiver } from "../receiver.ts";
import { type ChunkPage, exportBox, exportStored } from "./chunks.ts";
import { EntitySearch } from "./entity-search.ts";
import { describeRules } from "./rules.ts";
import { describeTables, pageOfRows, type RowQuery } from "./tables.ts";
import { mapTerrain } from "./terrain-map.ts";

export interface EntityQuery {
  /** The first id to look at. */
  cursor: number;
  limit: number;
  type: string | undefined;
  playerId: string | undefined;
  ownerId: string | undefined;
  search: string | undefined;
}

interface Needs {
  config: Config;
  platform: Platform;
  identity: RoomIdentity;
  clock: Clock;
  log: RoomLog;
  state: StateBudget;
  slots: ReadonlySlots;
  terrain: Terrain;
  tables: Tables;
  regions: Regions;
  historyLog: Pick<HistoryLog, "exists">;
  courier: Pick<Courier, "status">;
  seats: Seats;
  connections: Connections;
  replicator: Replicator;
  pacer: Pick<Pacer, "phase" | "behindMs" | "wakeIfUnsaved">;
  receiver: Pick<Receiver, "messagesReceived">;
}

/** What the admin API reads of a room, between ticks. */
export class Inspector {
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  status(): RoomStatus {
    const { config, platform, identity, clock, log, slots, seats, connections, replicator, pacer, receiver } =
      this.needs;
    return {
      name: platform.name,
      game: config.schema.name,
      instance: identity.instance,
      epoch: identity.epoch,
      tick: clock.tick,
      now: platform.now(),
      phase: pacer.phase,
      behindMs: pacer.behindMs,
      players: seats.size,
      connected: connections.size,
      entities: slots.liveCount,
      types: Object.fromEntries(slots.tables.map(({ name, size }) => [name, size])),
      stateBytes: this.needs.state.bytes,
      tombstones: slots.tombstones.size,
      chunks: this.storedChunks("skip").reduce((count) => count + 1, 0),
      bounds: config.world?.bounds ?? null,
      rowsWritten: platform.sql.rowsWritten,
      bytesSent: replicator.bytesSent,
      messagesReceived: receiver.messagesReceived,
      rejected: log.rejected,
      mail: this.needs.courier.status(platform.now()),
    };
  }

  rules(): InspectedRules {
    const { config, slots, historyLog } = this.needs;
    return describeRules(config, slots, historyLog.exists);
  }

  players(): InspectedPlayer[] {
    return Array.from(this.needs.seats.all(), (seat) => ({
      id: seat.id,
      name: seat.profile.name,
      connected: seat.expiresAtMs === undefined,
      team: seat.team,
      avatar: seat.avatar ? refTo(seat.avatar) : null,
      sees: this.viewerOf(seat)?.shown.size ?? 0,
      travellingTo: seat.profile.departure?.to,
    }));
  }

  entities({ cursor, limit, type, playerId, ownerId, search: text }: EntityQuery): EntityPage {
    const { slots } = this.needs;
    if (type !== undefined && !slots.tableNamed(type)) {
      throw new RoomError("invalid_value", `The game has no entity type ${show(type)}.`);
    }
    const seat = this.seatOf(playerId);
    const view = seat && this.viewOf(seat);
    const search = text ? new EntitySearch(text) : undefined;
    const entities: InspectedEntity[] = [];
    let length = 0;
    for (let id = cursor; id < slots.count; id++) {
      const handle = slots.at(id);
      const audience = seat ? view?.sentAudience(id) : SERVER;
      if (!handle || audience === undefined || handle.type !== (type ?? handle.type)) continue;
      if (ownerId !== undefined && handle.ownerId !== ownerId) continue;
      if (length > LIMITS.pageLength || search?.isSpent) return { entities, cursor: String(id) };
      const entity = describe(handle, audience);
      if (search && !search.matches(entity)) continue;
      if (entities.length === limit) return { entities, cursor: String(id) };
      length += JSON.stringify(entity).length;
      entities.push(entity);
    }
    return { entities };
  }

  tombstones(cursor: number, limit: number): { tombstones: InspectedTombstone[]; cursor?: string } {
    const { slots } = this.needs;
    const tombstones: InspectedTombstone[] = [];
    for (let id = cursor; id < slots.count; id++) {
      if (slots.contents[id] !== BURIED) continue;
      if (tombstones.length === limit) return { tombstones, cursor: String(id) };
      const { version, epoch, atMs } = slots.tombstones.get(slots.rows[id]);
      tombstones.push({ id, generation: slots.generations[id], version, epoch, at: atMs });
    }
    return { tombstones };
  }

  tables(): InspectedTable[] {
    return describeTables(this.needs.tables);
  }

  rows(table: string, query: RowQuery): RowPage {
    return pageOfRows(this.needs.tables, table, query);
  }

  map(area: Area, playerId: string | undefined): RoomMap {
    const { slots, seats } = this.needs;
    const seat = this.seatOf(playerId);
    const view = seat && this.viewOf(seat);
    const names = new Map(Array.from(seats.all(), ({ avatar, profile }) => [avatar, profile.name]));
    const markers: Marker[] = [];
    let omitted = 0;
    for (const table of slots.tables) {
      const { position, rowCount } = table;
      for (let row = 0; position && row < rowCount; row++) {
        const x = position.x.exact[row];
        const z = position.z.exact[row];
        const inside = x >= area.x && z >= area.z && x < area.x + area.span && z < area.z + area.span;
        const handle = inside && slots.handlesOf(table).at(row);
        if (!handle) continue;
        const player = names.get(handle);
        if (markers.length >= LIMITS.mapMarkers && player === undefined) omitted++;
        else markers.push({ ...refTo(handle), x, z, player, seen: view && view.sentAudience(handle.id) !== undefined });
      }
    }
    return { markers, omitted, view: seat && this.reachOf(seat) };
  }

  terrainMap(area: Area): TerrainMap {
    return mapTerrain(this.needs.terrain.world, this.storedChunks("skip"), area);
  }

  /** A page of the chunks in a box, or without one of those that are stored. */
  chunks(box: Box | undefined, cursor: number): ChunkPage {
    const { world } = this.needs.terrain;
    const page = box ? exportBox(world, box, cursor) : exportStored(world, this.storedChunks("throw"), cursor);
    this.needs.pacer.wakeIfUnsaved();
    return page;
  }

  /** The keys of the chunks that are stored or about to be. A damaged region is skipped, or throws `corrupt`. */
  private *storedChunks(onDamage: "skip" | "throw"): Generator<number> {
    const { terrain, regions } = this.needs;
    yield* terrain.unsaved.keys();
    for (const index of regions.indexes()) {
      try {
        for (const key of regions.keysIn(index)) if (!terrain.unsaved.has(key)) yield key;
      } catch (error) {
        if (onDamage === "throw") throw error;
      }
    }
  }

  private seatOf(playerId: string | undefined): Seat | undefined {
    const seat = playerId === undefined ? undefined : this.needs.seats.get(playerId);
    if (seat || playerId === undefined) return seat;
    throw new RoomError("not_found", `No player ${show(playerId)} is seated.`);
  }

  /** The connection's own view, so that it is what the player has been sent, not a second opinion on the rules. */
  private viewOf(seat: Seat): EntityView | undefined {
    return this.viewerOf(seat)?.stopSharing();
  }

  private viewerOf(seat: Seat): Viewer | undefined {
    const connection = this.needs.connections.of(seat);
    return connection && this.needs.replicator.viewerOf(connection);
  }

  private reachOf(seat: Seat): RoomMap["view"] {
    const { x, z } = this.needs.replicator.viewpointOf(seat);
    return Number.isFinite(x) ? { x, z, radius: this.needs.config.interest?.radius } : undefined;
  }
}

function describe(handle: Handle, audience: number): InspectedEntity {
  const { $table, $row, ownerId, team } = handle;
  const columns = $table.columns.filter((column) => column !== $table.tagsColumn && column.audience <= audience);
  const fields = Object.fromEntries(columns.map((column) => [column.spec.name, column.get($row) ?? null]));
  return { ...refTo(handle), ownerId, team, fields };
}
