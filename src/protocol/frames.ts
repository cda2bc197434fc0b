// What a room tells a client, whichever version of the wire carries it.
import { crc32 } from "../base/checksum.ts";
import { RoomError } from "../base/errors.ts";
import type { Schema } from "../schema/spec.ts";
import type { Box, Material } from "../voxel/types.ts";

/**
 * A command's outcome. `value` is its result when `code` is null, and otherwise the error's message. For a predicted
 * command, `spawned` has the keys of the entities that it spawned and that its caller may see, in order.
 */
export type Result = [sequence: number, code: string | null, value: unknown, spawned?: SpawnedKey[]];
export type SpawnedKey = [type: string, id: number, generation: number];
/** A volatile event has the sequence 0. */
export type SentEvent = [sequence: number, name: string, payload: unknown];
/** The client's step that this tick ran, and the avatar's rounded fields again as exact numbers. */
export type Own = [step: number, exact: number[], others?: ExactEntity[]];
/** The same numbers, for another entity that the player's `move` has worked with. Only in `edgeroom.2`. */
export type ExactEntity = [id: number, generation: number, exact: number[]];

/** What a snapshot says of the room and of this client's place in it. */
export interface Welcome {
  room: string;
  instance: string;
  playerId: string;
  /** This client's number on its seat, which it gives back to resume. */
  client: number;
  schema: Schema;
  fingerprint: number;
  tickRate: number;
  limits: { messageBytes: number; messagesPerSecond: number; messageBurst: number; unansweredCommands: number };
  bounds?: Box | null;
  /** The chunks that the room takes the client to hold before this frame. It drops any others. */
  held: Uint8Array;
}

/** An acknowledgement waits this long for another message to ride on, since the platform bills each one. */
export const ACKNOWLEDGE_MS = 250;

/** What changes seldom, sent when it does. */
export interface Notes {
  welcome?: Welcome;
  /** The room's time at tick 0, had it never rested or run late. */
  originMs?: number;
  avatar?: [id: number, generation: number] | null;
  /** The last press that has taken effect. */
  pressed?: number;
  materials?: readonly Material[];
  /** On the first frame of a new epoch that needs no snapshot: the epoch of the snapshot that it builds on. */
  carriedFrom?: number;
  /** On the frames of a snapshot that streams: the most entities that are still to come. At 0 it is whole (FL4). */
  remaining?: number;
  /** How long the client may wait before it acknowledges a frame that has no results or events. A snapshot or a new epoch sets it back to 250. */
  acknowledgeMs?: number;
}

export interface Frame {
  kind: "snapshot" | "changes";
  epoch: number;
  tick: number;
  /** Counts this connection's frames. */
  number: number;
  /** Only in `edgeroom.2`. */
  motion?: Uint8Array;
  records?: Uint8Array;
  own?: Own;
  results?: Result[];
  events?: SentEvent[];
  chunks?: Uint8Array;
  notes?: Notes;
}

/** A stretch of the bytes of one long frame, which has this epoch and number. */
export interface Piece {
  kind: "piece";
  epoch: number;
  number: number;
  index: number;
  count: number;
  bytes: Uint8Array;
}

/** How many forwards are followed in a row, since those that are out of date could lead in a circle. */
export const MOST_HOPS = 64;

/** The last message on a socket whose player has gone to another room (XR3). */
export interface TravelNotice {
  kind: "travel";
  room: string;
  /** What a join gives back as `staleTicket`, if it finds no seat there. */
  ticket: string;
  /** The results that this client has not acknowledged. No later command has run. */
  results: Result[];
}

/** The answer to a hello that named another schema. */
export interface SchemaOffer {
  kind: "schema";
  schema: Schema;
  fingerprint: number;
  /** Whether the room runs another game than its Worker, as it may for a while after a deploy (DP1). */
  outdated: boolean;
}

export function fingerprintOf(schema: Schema): number {
  return crc32(new TextEncoder().encode(JSON.stringify(schema)));
}

export function badFrame(problem: string): RoomError {
  return new RoomError("bad_frame", problem);
}

/** Why an entity left a view, by the number that the wire carries. A client adds `room_closed` and `resync` itself. */
export const DESPAWN_REASONS = ["destroyed", "out_of_range", "hidden"] as const;
export const DESTROYED = 0;
export const OUT_OF_RANGE = 1;
export const HIDDEN = 2;

export interface Despawn {
  id: number;
  generation: number;
  /** A place in `DESPAWN_REASONS`. */
  reason: number;
}

/** News of one chunk. `bytes` are a patch: from no block for a whole chunk, and otherwise from the version `from`. */
export type ChunkRecord =
  | { kind: "unload" | "corrupt"; key: number }
  | { kind: "whole"; key: number; version: number; bytes: Uint8Array }
  | { kind: "patch"; key: number; version: number; from: number; bytes: Uint8Array };
