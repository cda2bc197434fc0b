// What a room sends: the frames of version 1, travel notices, and pieces. A WebSocket shows nothing of a message until its last byte is
// there, so over a slow link one long frame would look like silence to both ends. In pieces, it shows progress (FL4).
import { ByteWriter } from "../../base/bytes.ts";
import { isCount, trusted } from "../../base/data.ts";
import { unpackPlain } from "../../base/msgpack-reader.ts";
import { packPlain } from "../../base/msgpack-writer.ts";
import { badFrame, type Frame, type Piece, type SchemaOffer, type TravelNotice } from "../frames.ts";
import { frameOf, isResults } from "../wire-1/frames.ts";

const PIECE = 3;
const TRAVEL = 4;
export const PIECE_BYTES = 4 * 1024;

/** The messages that carry the bytes of one frame. */
export function* cutIntoPieces(bytes: Uint8Array, epoch: number, number: number): Generator<Uint8Array> {
  const count = Math.ceil(bytes.length / PIECE_BYTES);
  const writer = new ByteWriter();
  for (let index = 0; index < count; index++) {
    const stretch = bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
    yield packPlain([PIECE, epoch, number, index, count, stretch], writer);
  }
}

export function encodeTravelNotice({ room, ticket, results }: TravelNotice): Uint8Array {
  return packPlain([TRAVEL, room, ticket, results]);
}

function travelNoticeOf([, room, ticket, results]: unknown[]): TravelNotice {
  if (typeof room !== "string" || typeof ticket !== "string" || !isResults(results)) {
    throw badFrame("A travel notice does not have its room, ticket and results.");
  }
  return { kind: "travel", room, ticket, results: trusted(results) };
}

export function decodeWire2Frame(message: Uint8Array): Frame | SchemaOffer | Piece | TravelNotice {
  const parts = unpackPlain(message, "bad_frame");
  if (Array.isArray(parts) && parts[0] === TRAVEL) return travelNoticeOf(parts);
  if (!Array.isArray(parts) || parts[0] !== PIECE) return frameOf(parts);
  const [, epoch, number, index, count, bytes] = parts;
  if (![epoch, number, index, count].every(isCount) || index >= count || !(bytes instanceof Uint8Array)) {
    throw badFrame("A piece does not have its epoch, number, index, count and bytes.");
  }
  return { kind: "piece", epoch, number, index, count, bytes };
}

/** Puts one socket's pieces together, a frame at a time. A frame that lacks a piece is lost, like any other (RP5). */
export class PieceJoiner {
  private first: Piece | undefined;
  private readonly stretches = new Map<number, Uint8Array>();

  /** How many pieces there are so far of the frame in hand. */
  get pieces(): number {
    return this.stretches.size;
  }

  /** Gives the frame's bytes once this completes them. */
  add(piece: Piece): Uint8Array | undefined {
    const { first, stretches } = this;
    const later = first ? piece.epoch - first.epoch || piece.number - first.number : 1;
    if (later < 0 || (later === 0 && piece.count !== first?.count)) return undefined;
    if (later > 0) {
      this.first = piece;
      stretches.clear();
    }
    stretches.set(piece.index, piece.bytes);
    if (stretches.size < piece.count) return undefined;
    const writer = new ByteWriter();
    for (const [, bytes] of [...stretches].sort((a, b) => a[0] - b[0])) writer.raw(bytes);
    this.first = undefined;
    stretches.clear();
    return writer.view();
  }
}
