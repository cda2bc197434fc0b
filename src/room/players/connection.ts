import type { RoomError } from "../../base/errors.ts";
import type { Ref } from "../../schema/spec.ts";
import type { Material } from "../../voxel/types.ts";
import type { Socket } from "../platform.ts";
import { ChunkStream } from "../replication/chunk-stream.ts";
import { Flow } from "../replication/flow.ts";
import { View } from "../replication/view.ts";
import type { RoomState } from "../state.ts";
import type { RoomEvent } from "./events.ts";
import { InputQueue } from "./input.ts";
import type { Seat } from "./seats.ts";

const RESYNC_INTERVAL_MS = 500;

/** What a connection has been told, so that a frame carries only what is news. */
export interface Told {
  /** The epoch of the last frame, and of the last snapshot. */
  epoch: number;
  snapshotEpoch: number;
  result: number;
  event: number;
  pressed: number;
  originMs: number;
  avatar: Ref | undefined;
  materials: readonly Material[] | undefined;
}

/** One socket of a seated player. */
export class Connection {
  readonly socket: Socket;
  readonly seat: Seat;
  readonly predicts: boolean;
  readonly input: InputQueue;
  readonly flow: Flow;
  readonly view = new View();
  readonly chunks: ChunkStream;
  readonly told: Told;
  /** Stamps of an older epoch are rejected (EP4, EP5). */
  oldestEpoch: number;
  needsSnapshot = true;
  /** When the last snapshot was sent, and when one that the client has asked for may be. */
  snapshotAtMs = 0;
  resyncAtMs: number | undefined;
  /** Whether it has been passed over since it was last served. */
  skipped = false;
  /** Whether the last tick left it without something, for being skipped or for its budget. */
  owed = false;
  /** The entities that its unsent results speak for, which the budget does not hold back (CM3). */
  readonly promised = new Set<number>();
  readonly volatileEvents: RoomEvent[] = [];
  /** Commands in the inbox. A client may send each twice, once before a snapshot and once after. */
  waitingCommands = 0;
  /** The avatar's exact numbers as last sent. */
  exact: number[] = [];
  /** Whether the avatar went unchanged through the last tick. */
  still = true;
  /** How many ticks behind the client draws other entities, and the tick that it drew for the command in hand. */
  viewLag = 0;
  viewTick: number | undefined;
  /** When set, this tick's frame is the last, and this is why. */
  farewell: RoomError | undefined;

  constructor(state: RoomState, socket: Socket, seat: Seat, predicts: boolean) {
    const { config, epoch } = state;
    this.socket = socket;
    this.seat = seat;
    this.predicts = predicts;
    this.input = new InputQueue(state.defaultInput, config.tickMs, predicts);
    this.flow = new Flow(config);
    this.chunks = new ChunkStream(state.terrain);
    this.oldestEpoch = epoch;
    this.told = {
      epoch,
      snapshotEpoch: epoch,
      result: 0,
      event: 0,
      pressed: 0,
      originMs: 0,
      avatar: undefined,
      materials: undefined,
    };
  }

  /** Whether it has been sent all that it is owed, and none of its input is waiting. */
  get settled(): boolean {
    return !(this.needsSnapshot || this.owed || this.input.waiting);
  }

  /** Sends a snapshot because the client has missed something, but not at a rate that the client chooses. */
  resync(): void {
    this.resyncAtMs = this.snapshotAtMs + RESYNC_INTERVAL_MS;
    this.startOver();
  }

  /** Gives up the view, so that the next frame is a snapshot. */
  startOver(): void {
    this.needsSnapshot = true;
    this.view.clear();
  }
}
