import type { Limits } from "../../base/limits.ts";
import type { Subprotocol } from "../../protocol/handshake.ts";
import type { Game } from "../../schema/infer.ts";
import type { AnyMotion, AnyMove } from "../../schema/prediction.ts";
import type { CommandSpec, NamedSpec, RecordSpec, Schema, Spec } from "../../schema/spec.ts";
import type { Box } from "../../voxel/types.ts";

/** One of a game's functions, as the untyped core calls it. */
export type Hook = (...args: unknown[]) => unknown;

export const HOOKS = [
  "onCreate",
  "onBoot",
  "onPark",
  "onClose",
  "onTick",
  "onJoin",
  "onDisconnect",
  "onReconnect",
  "onLeave",
  "onArrive",
  "onTransferFailed",
  "onUndelivered",
] as const;
type HookName = (typeof HOOKS)[number];

/** A stored entity, as `migrate` is given it and returns it. */
export interface StoredEntity {
  /** The name of its type. */
  type: string;
  /** Its values by name. A map is a `Map`. */
  fields: Record<string, unknown>;
}

/** Stored work or a row, as `migrateData` is given it. */
export interface StoredData {
  kind: "timer" | "task" | "message" | "row";
  /** The name of the task or the message, of a timer's action, or of a row's table. */
  name: string;
  /** Its values by name. A map is a `Map`. */
  fields: Record<string, unknown>;
}

export interface HistorySettings {
  keepMs: number;
  maxBytes: number;
  motion: boolean;
}

export interface TaskRule {
  args: readonly NamedSpec[];
  returns: Spec | undefined;
  run: Hook;
  done: Hook | undefined;
  failed: Hook | undefined;
}

/** A game's rules, checked and with their defaults filled in. */
export interface Config {
  game: Game["$"];
  /** What clients are told of the game. */
  schema: Schema;
  fingerprint: number;
  /** The same, as far as each version of the wire can carry it. */
  wires: Record<Subprotocol, { schema: Schema; fingerprint: number }>;
  tickRate: number;
  tickMs: number;
  maxPlayers: number;
  graceMs: number;
  idleMs: number;
  autoCreate: boolean;
  bytesPerSecond: number;
  maxRewindMs: number;
  limits: Limits;
  interest: { radius: number; margin: number; height: number } | undefined;
  visible: Map<string, Hook>;
  priority: Map<string, number>;
  world: { bounds: Box; viewRadius: number; version: number; generate?: Hook } | undefined;
  move: AnyMove | undefined;
  /** By type, in the game's order of types. */
  motion: Map<string, AnyMotion>;
  memory: Hook | undefined;
  hooks: Partial<Record<HookName, Hook>>;
  commands: Map<string, CommandSpec & { run: Hook }>;
  /** The handlers that these rules have. */
  messages: Map<string, Hook>;
  actions: Map<string, { args: readonly NamedSpec[]; run: Hook }>;
  tasks: Map<string, TaskRule>;
  tables: readonly RecordSpec[];
  history: HistorySettings | undefined;
  version: number;
  migrate: ((entity: StoredEntity, fromVersion: number) => unknown) | undefined;
  migrateData: ((data: StoredData, fromVersion: number) => unknown) | undefined;
}
