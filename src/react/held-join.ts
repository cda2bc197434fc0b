// React may clean an effect up and run it again at once: StrictMode does, and so does hot reloading. A seat must not be
// given up for that. So an effect only holds the join, which ends if nothing holds it a microtask later.
import { messageOf, RoomError } from "../base/errors.ts";
import { joinOrCreate } from "../client/api/directory.ts";
import { join } from "../client/api/join.ts";
import { checkSignal } from "../client/api/options.ts";
import type { ClientRoom } from "../client/api/types.ts";
import { limitsOnlyTheJoin, onAbort, throwIfAborted } from "../client/connection/abort.ts";
import type { Game } from "../schema/infer.ts";
import { Subscribers } from "./subscribers.ts";
import type { JoinState, UseRoomOptions } from "./types.ts";

export const JOINING: JoinState = Object.freeze({ status: "joining", room: undefined, error: undefined });

/** One component's join of one room. Making it does nothing, so a render that React throws away leaves no trace. */
export class HeldJoin {
  state = JOINING;
  private readonly subscribers = new Subscribers();
  readonly subscribe = this.subscribers.add;
  private isHeld = false;
  /** Aborting it cancels the join, or leaves the room. */
  private attempt: AbortController | undefined;
  private readonly game: Game;
  private readonly url: string;
  private readonly options: { readonly current: UseRoomOptions };

  constructor(game: Game, url: string, options: { readonly current: UseRoomOptions }) {
    this.game = game;
    this.url = url;
    this.options = options;
  }

  /** Joins, unless it already has. Returns the function that lets go. */
  hold(): () => void {
    this.isHeld = true;
    if (!this.attempt) void this.start();
    return () => {
      this.isHeld = false;
      queueMicrotask(() => this.isHeld || this.end());
    };
  }

  /** A component that was only hidden may hold it again, and then starts afresh. */
  private end(): void {
    const { attempt } = this;
    this.attempt = undefined;
    attempt?.abort();
    this.show(JOINING);
  }

  private async start(): Promise<void> {
    const attempt = new AbortController();
    const show = (state: JoinState) => attempt === this.attempt && this.show(Object.freeze(state));
    this.attempt = attempt;
    try {
      this.obey(this.options.current.signal, attempt);
      const room = await this.enter(attempt.signal);
      room.on("status", (status, error) => show({ room, status, error }));
      // It is the same object after travel, but has another name.
      room.on("travel", () => show({ ...this.state }));
      show({ room, status: room.status, error: undefined });
    } catch (cause) {
      const error = cause instanceof RoomError ? cause : new RoomError("aborted", messageOf(cause), { cause });
      show({ room: undefined, status: "closed", error });
    }
  }

  /** Passes on an abort of the game's own signal. A late timeout must not spend the attempt's one abort. */
  private obey(signal: AbortSignal | undefined, attempt: AbortController): void {
    checkSignal(signal);
    throwIfAborted(signal);
    const stopListening = onAbort(signal, (reason) => {
      if (!this.state.room || !limitsOnlyTheJoin(reason)) attempt.abort(reason);
    });
    onAbort(attempt.signal, stopListening);
  }

  /** The callbacks are looked up when they are called, so that they see the newest props and state. */
  private enter(signal: AbortSignal): Promise<ClientRoom> {
    const { game, url, options } = this;
    const { match, token, ...rest } = options.current;
    const newestToken = (roomName: string) => {
      const newest = options.current.token;
      return typeof newest === "function" ? newest(roomName) : (newest ?? "");
    };
    const joinOptions = {
      ...rest,
      signal,
      token: typeof token === "function" ? newestToken : token,
      onProgress: (share: number) => options.current.onProgress?.(share),
    };
    return match ? joinOrCreate(game, url, { ...joinOptions, tags: match }) : join(game, url, joinOptions);
  }

  private show(state: JoinState): void {
    this.state = state;
    this.subscribers.notify();
  }
}
