// What the admin API says about a room, as the inspector and the command line read it.
import type { NamedSpec } from "../schema/spec.ts";

export interface RoomStatus {
  name: string;
  game: string;
  instance: string;
  epoch: number;
  tick: number;
  now: number;
  phase: string;
  /** The time that this boot has skipped because its ticks ran late. If it grows, the room is overloaded. */
  behindMs: number;
  players: number;
  connected: number;
  entities: number;
  /** Live entities by type. */
  types: Record<string, number>;
  /** The memory that counts towards `limits.stateBytes`. */
  stateBytes: number;
  tombstones: number;
  chunks: number;
  bounds: { min: readonly number[]; max: readonly number[] } | null;
  rowsWritten: number;
  bytesSent: number;
  messagesReceived: number;
  rejected: Record<string, number>;
  mail: MailStatus;
}

export interface EntityKey {
  type: string;
  id: number;
  generation: number;
}

/** An entity's key as people read it, and search for it. */
export function keyText({ id, generation }: Omit<EntityKey, "type">): string {
  return `${id}:g${generation}`;
}

export interface InspectedPlayer {
  id: string;
  name: string;
  connected: boolean;
  team: string | null;
  avatar: EntityKey | null;
  /** The entities in its view. */
  sees: number;
  /** The room whose answer to a transfer is awaited. */
  travellingTo?: string;
}

export interface InspectedEntity extends EntityKey {
  ownerId: string | null;
  team: string | null;
  fields: Record<string, unknown>;
}

export interface EntityPage {
  entities: InspectedEntity[];
  /** A page of a search can have one and yet be short, or empty. */
  cursor?: string;
}

/** The characters in a search of entities. More are refused with `invalid_value`. */
export const ENTITY_SEARCH_LENGTH = 200;

export interface InspectedTombstone {
  id: number;
  generation: number;
  /** The tick, epoch and Unix milliseconds of the destroy. */
  version: number;
  epoch: number;
  at: number;
}

/** A square of the world seen from above, from its lowest corner. */
export interface Area {
  x: number;
  z: number;
  span: number;
}

export interface Marker extends EntityKey {
  x: number;
  z: number;
  /** The name of the player whose avatar it is. */
  player?: string;
  /** Whether the chosen player has it in view. Left out while they are away. */
  seen?: boolean;
}

export interface RoomMap {
  markers: Marker[];
  /** Entities in the area beyond the limit on markers. */
  omitted: number;
  /** The centre of the chosen player's view, and its reach if distance hides anything. */
  view?: { x: number; z: number; radius?: number };
}

/** The highest cell of each sampled column, row by row along x. */
export interface TerrainMap extends Area {
  /** Samples along one side. */
  samples: number;
  /** Null where nothing is known, or there is only air. */
  colors: (string | null)[];
  heights: number[];
}

export interface InspectedTable {
  name: string;
  rows: number;
  bytes: number;
  fields: string[];
  /** The fields that rows can be listed by, and whether each one's index is complete. */
  indexes: { field: string; built: boolean }[];
}

export interface RowPage {
  rows: { key: string; fields: Record<string, unknown> }[];
  cursor?: string;
}

/** The letters that have no answer yet. */
export interface MailStatus {
  letters: number;
  bytes: number;
  /** By receiver, for the 50 that have waited longest. `problem` says why the last try failed. */
  waiting: { to: string; letters: number; bytes: number; waitedMs: number; problem?: string }[];
}

/** A field as the game declares it, with the value that it starts with. */
export type InspectedField = NamedSpec & { initial: unknown };

export interface InspectedRecord {
  name: string;
  fields: InspectedField[];
}

/** What the deployed rules let an operator edit and run. */
export interface InspectedRules {
  /** `position` says whether the type is on the map. */
  entities: (InspectedRecord & { position: boolean })[];
  avatar: string | null;
  tables: InspectedRecord[];
  actions: InspectedRecord[];
  /** `stopped` after a deploy without history: the older entries can still be read. */
  history: "recording" | "stopped" | "none";
}

/** An entity that was destroyed or mailed `to` another room, as it last was. */
export type GoneEntity = InspectedEntity & { kind: "entity"; atMs: number; to?: string };

/** A seat that ended. The player may have joined again since. */
export interface GonePlayer {
  kind: "player";
  atMs: number;
  id: string;
  name: string;
  reason?: string;
}

/** Newest first. A page may be empty and still have a cursor. */
export interface GonePage {
  gone: (GoneEntity | GonePlayer)[];
  cursor?: string;
}
