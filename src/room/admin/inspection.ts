import { RoomError, show } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type {
  Area,
  InspectedEntity,
  InspectedPlayer,
  InspectedTombstone,
  Marker,
  RoomMap,
  RoomStatus,
} from "../../protocol/inspection.ts";
import { refTo } from "../../schema/values.ts";
import type { Authority } from "../authority.ts";
import { SERVER } from "../entities/columns.ts";
import type { Handle } from "../entities/handle.ts";
import { BURIED } from "../entities/registry.ts";
import type { Seat } from "../players/seats.ts";
import { AUDIENCE, BASELINE } from "../replication/view.ts";
import type { RoomState } from "../state.ts";

export function statusOf({ state, phase }: Authority): RoomStatus {
  const { registry, platform, config, counters } = state;
  return {
    name: platform.name,
    game: config.schema.name,
    instance: state.instance,
    epoch: state.epoch,
    tick: state.tick,
    now: platform.now(),
    phase,
    players: state.seats.size,
    connected: state.connections.size,
    entities: registry.size,
    types: Object.fromEntries(registry.tables.map(({ name, size }) => [name, size])),
    tombstones: registry.tombstones.size,
    chunks: storedChunks(state, "skip").reduce((count) => count + 1, 0),
    bounds: config.world?.bounds ?? null,
    rowsWritten: platform.sql.rowsWritten,
    bytesSent: counters.bytesSent,
    messagesReceived: counters.messagesReceived,
    rejected: Object.fromEntries(counters.rejected),
  };
}

/** The keys of the chunks that are stored or about to be. A damaged region is skipped, or throws `corrupt`. */
export function* storedChunks({ terrain }: RoomState, onDamage: "skip" | "throw"): Generator<number> {
  yield* terrain.unsaved.keys();
  for (const index of terrain.regions.indexes()) {
    try {
      for (const key of terrain.regions.keysIn(index)) if (!terrain.unsaved.has(key)) yield key;
    } catch (error) {
      if (onDamage === "throw") throw error;
    }
  }
}

export function playersOf({ seats }: RoomState): InspectedPlayer[] {
  return Array.from(seats.values(), ({ player, avatar, connection }) => {
    const { id, name, connected, team } = player;
    return { id, name, connected, team, avatar: avatar ? refTo(avatar) : null, sees: connection?.view.size ?? 0 };
  });
}

export interface EntityQuery {
  /** The first id to look at. */
  cursor: number;
  limit: number;
  type: string | undefined;
  playerId: string | undefined;
}

export function entitiesOf(state: RoomState, { cursor, limit, type, playerId }: EntityQuery) {
  const { registry } = state;
  if (type !== undefined && !registry.tablesByName.has(type)) {
    throw new RoomError("invalid_value", `The game has no entity type ${show(type)}.`);
  }
  const seat = seatOf(state, playerId);
  const entities: InspectedEntity[] = [];
  let length = 0;
  for (let id = cursor; id < registry.slots; id++) {
    const handle = registry.at(id);
    const audience = seat ? audienceOf(seat, id) : SERVER;
    if (!handle || audience === undefined || handle.type !== (type ?? handle.type)) continue;
    if (entities.length === limit || length > LIMITS.pageLength) return { entities, cursor: String(id) };
    const entity = describe(handle, audience);
    length += JSON.stringify(entity).length;
    entities.push(entity);
  }
  return { entities };
}

function describe(handle: Handle, audience: number): InspectedEntity {
  const { $table, $row, ownerId, team } = handle;
  const columns = $table.columns.filter((column) => column !== $table.tagsColumn && column.audience <= audience);
  const fields = Object.fromEntries(columns.map((column) => [column.spec.name, column.get($row) ?? null]));
  return { ...refTo(handle), ownerId, team, fields };
}

function seatOf({ seats }: RoomState, playerId: string | undefined): Seat | undefined {
  if (playerId === undefined) return undefined;
  if (seats.has(playerId)) return seats.get(playerId);
  throw new RoomError("not_found", `No player ${show(playerId)} is seated.`);
}

/** Read from the connection's own view, so it is what the player has been sent, not a second opinion on the rules. */
function audienceOf({ connection }: Seat, id: number): number | undefined {
  if (!connection?.view.has(id)) return undefined;
  const { view } = connection;
  const place = view.seek(id, 0);
  return view.entries[place + BASELINE] > 0 ? view.entries[place + AUDIENCE] & 0xff : undefined;
}

export function tombstonesOf({ registry }: RoomState, cursor: number, limit: number) {
  const tombstones: InspectedTombstone[] = [];
  for (let id = cursor; id < registry.slots; id++) {
    if (registry.contents[id] !== BURIED) continue;
    if (tombstones.length === limit) return { tombstones, cursor: String(id) };
    const { version, epoch, atMs } = registry.tombstones.get(registry.rows[id]);
    tombstones.push({ id, generation: registry.generations[id], version, epoch, at: atMs });
  }
  return { tombstones };
}

export function mapOf(state: RoomState, area: Area, playerId: string | undefined): RoomMap {
  const seat = seatOf(state, playerId);
  const names = new Map(Array.from(state.seats.values(), ({ avatar, profile }) => [avatar, profile.name]));
  const markers: Marker[] = [];
  let omitted = 0;
  for (const { position, handles } of state.registry.tables) {
    for (let row = 0; position && row < handles.length; row++) {
      const handle = handles[row];
      const x = position.x.exact[row];
      const z = position.z.exact[row];
      if (!handle || x < area.x || z < area.z || x >= area.x + area.span || z >= area.z + area.span) continue;
      const player = names.get(handle);
      if (markers.length >= LIMITS.mapMarkers && player === undefined) omitted++;
      else markers.push({ ...refTo(handle), x, z, player, seen: seat && audienceOf(seat, handle.id) !== undefined });
    }
  }
  return { markers, omitted, view: seat && viewOf(state, seat) };
}

function viewOf({ interest, config }: RoomState, seat: Seat): RoomMap["view"] {
  interest.lookFrom(seat);
  return Number.isFinite(interest.x) ? { x: interest.x, z: interest.z, radius: config.interest?.radius } : undefined;
}
