// What the scenery draws: a room that is being played, or a replay.
import type { ClientEntity } from "edgeroom/client";
import type { Replay } from "edgeroom/replay";
import type { SandboxGame } from "../game.ts";
import type { JoinedRoom } from "./connection.ts";

export type SandboxReplay = Replay<SandboxGame>;
/** What drawing needs, which a replay has too. Only a room that is being played has a `playerId`. */
export type DrawableRoom = Pick<JoinedRoom, "all" | "get" | "pose" | "world" | "on"> & { readonly playerId?: string };
/** An entity that has a figure. Snowballs have a place in the world too, and are drawn by snowballs.ts. */
export type Seen = Exclude<ClientEntity<SandboxGame>, { type: "leaderboard" | "island" | "snowball" }>;

export const isSeen = (entity: ClientEntity<SandboxGame>): entity is Seen =>
  "x" in entity && entity.type !== "snowball";
