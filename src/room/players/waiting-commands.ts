import type { ReceivedCommand } from "../../protocol/messages.ts";

/** Keeps count of one connection's commands that have arrived and not yet had their turn. */
export class WaitingCommands {
  private total = 0;
  private readonly bytesBySequence = new Map<number, number>();
  private readonly deferred: ReceivedCommand[] = [];

  get size(): number {
    return this.bytesBySequence.size;
  }

  get bytes(): number {
    return this.total;
  }

  /** False if that number is waiting already: a client sends all that are unanswered again after each snapshot. */
  add([sequence, name, args]: ReceivedCommand): boolean {
    if (this.bytesBySequence.has(sequence)) return false;
    const bytes = name.length + args.byteLength;
    this.bytesBySequence.set(sequence, bytes);
    this.total += bytes;
    return true;
  }

  /** Its turn has come while its player is being transferred. It still counts as waiting. */
  defer(command: ReceivedCommand): void {
    this.deferred.push(command);
  }

  takeDeferred(): ReceivedCommand[] {
    return this.deferred.splice(0);
  }

  remove(sequence: number): void {
    this.total -= this.bytesBySequence.get(sequence) ?? 0;
    this.bytesBySequence.delete(sequence);
  }
}
