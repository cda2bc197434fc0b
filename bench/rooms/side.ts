import { cpuNs, median } from "../measure.ts";

/**
 * The room runs this many ticks, and then each client catches up, so that neither is timed in the other's cache. To the
 * room this is a round trip of half a second. At a whole second it would take every link for a slow one, and pace it.
 */
export const BATCH_TICKS = 10;
/** A round holds one of Edgeroom's checkpoints. */
export const ROUND_TICKS = 100;

/** Stands in for a socket. As a real one does, it copies what it is given. */
export class Wire {
  bytesSent = 0;
  private buffer = new Uint8Array(4096);
  private readonly ends: number[] = [];

  send(bytes: Uint8Array): void {
    const start = this.ends.length > 0 ? this.ends[this.ends.length - 1] : 0;
    if (start + bytes.length > this.buffer.length) {
      const larger = new Uint8Array(2 * (start + bytes.length));
      larger.set(this.buffer);
      this.buffer = larger;
    }
    this.buffer.set(bytes, start);
    this.ends.push(start + bytes.length);
    this.count(bytes);
  }

  count(bytes: Uint8Array): void {
    this.bytesSent += bytes.length;
  }

  take(): Uint8Array[] {
    return this.ends.splice(0).map((end, i, ends) => this.buffer.slice(ends[i - 1] ?? 0, end));
  }
}

/** A room and its clients, in this process. */
export interface Side {
  readonly wires: Wire[];
  /** How many of the clients, from the first, decode entities. */
  readonly decoders: number;
  /** The game's step, and all that the room does to tell its clients. */
  tick(): void;
  /** Has one client apply the frames of the last so many ticks. */
  receive(client: number, frames: Uint8Array[], ticks: number): void;
  /** Throws unless every client that decodes equals the room. */
  check(): void;
}

export interface Figures {
  roomMs: number;
  /** For one client in one tick. */
  decodeUs: number;
  bytes: number;
}

export function bytesSent({ wires }: Side): number {
  return wires.reduce((sum, wire) => sum + wire.bytesSent, 0);
}

export function playRound(side: Side): Figures {
  const { wires, decoders } = side;
  const sentBefore = bytesSent(side);
  let [roomNs, decodeNs] = [0, 0];
  for (let ticks = 0; ticks < ROUND_TICKS; ticks += BATCH_TICKS) {
    roomNs += cpuNs(() => {
      for (let i = 0; i < BATCH_TICKS; i++) side.tick();
    });
    const frames = wires.map((wire) => wire.take());
    const receive = (from: number, to: number) => {
      for (let client = from; client < to; client++) side.receive(client, frames[client], BATCH_TICKS);
    };
    decodeNs += cpuNs(() => receive(0, decoders));
    receive(decoders, wires.length);
  }
  return {
    roomMs: roomNs / 1e6 / ROUND_TICKS,
    decodeUs: decodeNs / 1e3 / ROUND_TICKS / decoders,
    bytes: (bytesSent(side) - sentBefore) / ROUND_TICKS / wires.length,
  };
}

/** Plays the sides in turn, checks their clients, and gives each one's medians over the rounds after the warm-up. */
export function play(sides: Side[], rounds: number, warmUp = 2): Figures[] {
  const played = Array.from({ length: warmUp + rounds }, () => sides.map(playRound)).slice(warmUp);
  return sides.map((side, place) => {
    side.check();
    const middle = (figure: keyof Figures) => median(played.map((round) => round[place][figure]));
    return { roomMs: middle("roomMs"), decodeUs: middle("decodeUs"), bytes: middle("bytes") };
  });
}
