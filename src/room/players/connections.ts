import type { Values } from "../../base/data.ts";
import type { RoomError } from "../../base/errors.ts";
import { checkSomeFields } from "../../schema/values.ts";
import type { Config } from "../core/config.ts";
import type { Socket } from "../core/platform.ts";
import type { Transaction } from "../core/transaction.ts";
import { Connection, type ConnectionTerms } from "./connection.ts";
import { InputQueue } from "./input-queue.ts";
import type { Seat } from "./seat.ts";
import { dismiss } from "./sockets.ts";

/** Which socket speaks for which seat. A seat has at most one, the newest (EP3). */
export class Connections {
  private readonly bySocket = new Map<Socket, Connection>();
  private readonly bySeat = new Map<Seat, Connection>();
  private readonly defaultInput: Values;
  private readonly tickMs: number;
  private readonly transaction: Transaction;

  constructor(config: Config, transaction: Transaction) {
    this.defaultInput = checkSomeFields(config.schema.input, {}, "input");
    this.tickMs = config.tickMs;
    this.transaction = transaction;
  }

  get size(): number {
    return this.bySocket.size;
  }

  all(): IteratorObject<Connection> {
    return this.bySocket.values();
  }

  on(socket: Socket): Connection | undefined {
    return this.bySocket.get(socket);
  }

  of(seat: Seat): Connection | undefined {
    return this.bySeat.get(seat);
  }

  /** False once it has been removed, though what it sent may still be in the inbox. */
  isCurrent(connection: Connection): boolean {
    return this.of(connection.seat) === connection;
  }

  /** A seat's input for this tick. */
  inputOf(seat: Seat): Values {
    return (seat.profile.departure ? undefined : this.of(seat)?.input.current) ?? this.defaultInput;
  }

  add(socket: Socket, seat: Seat, terms: ConnectionTerms): Connection {
    const input = new InputQueue(
      this.defaultInput,
      this.tickMs,
      terms.ahead?.length ? "steady" : terms.predicts ? "stamped" : "prompt",
    );
    const connection = new Connection(socket, seat, terms, input);
    this.transaction.onRollback(() => this.remove(connection));
    this.bySocket.set(socket, connection);
    this.bySeat.set(seat, connection);
    return connection;
  }

  /** Parts a connection from its seat, and closes its socket if there is something to tell it. */
  remove(connection: Connection, error?: RoomError): void {
    this.bySocket.delete(connection.socket);
    if (this.isCurrent(connection)) this.bySeat.delete(connection.seat);
    if (error) dismiss(connection.socket, error);
  }
}
