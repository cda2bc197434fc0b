import type { ReceivedCommand } from "../../protocol/messages.ts";
import type { Connection } from "./connection.ts";
import { PATIENCE_MS } from "./input-queue.ts";

interface Early {
  command: ReceivedCommand;
  dueByMs: number;
}

/**
 * A predicted command runs in the tick that runs its step, so that it finds the avatar where the guess did (PR1). These
 * are the ones that have come before then, and those behind them.
 */
export class EarlyCommands {
  /** No list is empty. */
  private readonly byConnection = new Map<Connection, Early[]>();

  get isEmpty(): boolean {
    return this.byConnection.size === 0;
  }

  /** Returns false, and keeps nothing, if the command need not wait. */
  keep(connection: Connection, command: ReceivedCommand, nowMs: number): boolean {
    const line = this.byConnection.get(connection);
    if (!line && !isEarly(connection, command)) return false;
    const early = { command, dueByMs: nowMs + PATIENCE_MS };
    if (line) line.push(early);
    else this.byConnection.set(connection, [early]);
    return true;
  }

  connections(): Connection[] {
    return [...this.byConnection.keys()];
  }

  /** Takes the commands that need wait no longer. At a time of Infinity that is all of them. */
  takeDue(connection: Connection, nowMs: number): ReceivedCommand[] {
    const line = this.byConnection.get(connection) ?? [];
    const waiting = line.findIndex(({ command, dueByMs }) => dueByMs > nowMs && isEarly(connection, command));
    if (waiting < 0) this.byConnection.delete(connection);
    return line.splice(0, waiting < 0 ? line.length : waiting).map(({ command }) => command);
  }
}

function isEarly({ input }: Connection, [, , , , step]: ReceivedCommand): boolean {
  return step !== undefined && input.isAhead(step);
}
