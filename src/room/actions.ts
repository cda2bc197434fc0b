import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { refusal, runHandler } from "./handlers.ts";
import type { RoomState } from "./state.ts";

/** The handlers that the Worker and the admin API have asked for. Each runs in the next tick, and settles after its commit. */
export class WaitingActions {
  private readonly rejecters = new Set<(error: RoomError) => void>();

  add<T>(state: RoomState, run: (state: RoomState) => T): Promise<T> {
    const { rejecters } = this;
    if (rejecters.size >= LIMITS.waitingActions) throw new RoomError("overloaded", "Too many actions are waiting.");
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    rejecters.add(reject);
    state.post(() => {
      state.afterCommit.push(() => rejecters.delete(reject));
      try {
        if (state.closing) throw state.closedError();
        const value = runHandler(state, () => run(state));
        state.afterCommit.push(() => resolve(value));
      } catch (error) {
        const refused = refusal(state, "action", error);
        state.afterCommit.push(() => reject(refused));
      }
    });
    return promise;
  }

  abandon(error: RoomError): void {
    for (const reject of this.rejecters) reject(error);
    this.rejecters.clear();
  }
}
