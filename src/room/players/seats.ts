import type { Values } from "../../base/data.ts";
import type { RoomError } from "../../base/errors.ts";
import type { Result } from "../../protocol/frames.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Point } from "../../voxel/types.ts";
import type { Handle } from "../entities/handle.ts";
import type { RoomState } from "../state.ts";
import type { Connection } from "./connection.ts";
import { Backlog } from "./events.ts";
import { PlayerHandle } from "./player.ts";

/** Who sits in a seat. It is replaced whole, so the journal can tell when it needs it again. */
export interface Profile {
  name: string;
  claims: Values;
  args: Values;
  /** The seat's first client. A lower number belongs to a seat that has ended. */
  firstClient: number;
}

/** A player's place in the room, which outlasts connections. */
export class Seat {
  readonly id: string;
  readonly player: PlayerHandle;
  profile: Profile;
  /** The client that holds the seat, and the connection epoch of its newest socket. */
  client: number;
  connectionEpoch = 0;
  connection: Connection | undefined;
  /** When the grace period ends. Undefined while the player is connected. */
  expiresAtMs: number | undefined;
  team: string | null = null;
  avatarRef: Ref | null = null;
  viewAt: Point | Ref | null = null;
  /** The client's last command and last press that have taken effect. */
  sequence = 0;
  pressed = 0;
  /** The results that the client has not acknowledged, up to `sequence`. */
  results: Result[] = [];
  readonly events = new Backlog();
  /** Why the seat ends in this tick, if it does. */
  ending: RoomError | undefined;
  /** How much of this the journal has. */
  journalled: { profile?: Profile; sequence: number; event: number } = { sequence: 0, event: 0 };
  private readonly state: RoomState;

  constructor(state: RoomState, id: string, profile: Profile) {
    this.state = state;
    this.id = id;
    this.profile = profile;
    this.client = profile.firstClient;
    this.player = new PlayerHandle(state, this);
  }

  get avatar(): Handle | undefined {
    return this.avatarRef ? this.state.registry.get(this.avatarRef) : undefined;
  }

  /** Forgets the results up to one that the client has. */
  forgetResults(answered: number): void {
    while (this.results.length > 0 && this.results[0][0] <= answered) this.results.shift();
  }
}

/** The seats by player id, and which of them the next journal entry has to carry. */
export class Seats extends Map<string, Seat> {
  readonly changed = new Set<Seat>();
  readonly ended: string[] = [];
  /** The reasons for the latest kicks, by client number, for clients that were not there to be told. */
  kicks: (readonly [client: number, reason: string])[] = [];
}
