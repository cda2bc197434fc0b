// Each version of the wire, as each end needs it. A socket keeps the version that was negotiated when it opened.
import type { ByteWriter } from "../base/bytes.ts";
import type { NamedSpec } from "../schema/spec.ts";
import { FIRST_TAGS, TAGS } from "../schema/tags.ts";
import type { Frame, Piece, SchemaOffer, TravelNotice } from "./frames.ts";
import { FIRST_SUBPROTOCOL, negotiate, type Subprotocol } from "./handshake.ts";
import type { Message, ReceivedMessage } from "./messages.ts";
import { decodeFrame } from "./wire-1/frames.ts";
import { decodeMessage, encodeMessage } from "./wire-1/messages.ts";
import { decodeWire2Frame } from "./wire-2/frames.ts";
import { decodeWire2Message, encodeWire2Message } from "./wire-2/messages.ts";

export interface ClientCodec {
  /** The field that follows an entity's own. */
  tags: NamedSpec;
  encodeMessage(message: Message, writer?: ByteWriter): Uint8Array;
  decodeFrame(bytes: Uint8Array): Frame | SchemaOffer | Piece | TravelNotice;
}

/** Frames are not here: they come from a `FrameEncoder`, which needs a tick's published values. */
interface RoomCodec {
  tags: NamedSpec;
  /** Whether a snapshot can come over several frames, and a long frame in pieces (FL4). */
  streams: boolean;
  /** Whether a list or a map can be sent as its changes (DT2). */
  hasEdits: boolean;
  /** Whether steps can be sent as a motion section, and acknowledgements be asked for less often. */
  hasMotion: boolean;
  /** Whether a client can be sent to another room (XR3). */
  travels: boolean;
  /** Whether `own` can have other entities than the avatar (PR2). */
  hasExactOthers: boolean;
  /** Whether a client is told of attachments, and so draws a child on its parent (PR3). */
  hasAttachments: boolean;
  decodeMessage(bytes: Uint8Array, mostCommands: number): ReceivedMessage;
}

const CLIENT_CODECS: Record<Subprotocol, ClientCodec> = {
  "edgeroom.1": { tags: FIRST_TAGS, encodeMessage, decodeFrame },
  "edgeroom.2": { tags: TAGS, encodeMessage: encodeWire2Message, decodeFrame: decodeWire2Frame },
};

/** The codec for the subprotocol that a room chose. A socket that has not opened yet gets the first version. */
export function clientCodecFor(chosen?: string): ClientCodec {
  return CLIENT_CODECS[negotiate([chosen]) ?? FIRST_SUBPROTOCOL];
}

export const ROOM_CODECS: Record<Subprotocol, RoomCodec> = {
  "edgeroom.1": {
    tags: FIRST_TAGS,
    streams: false,
    hasEdits: false,
    hasMotion: false,
    travels: false,
    hasExactOthers: false,
    hasAttachments: false,
    decodeMessage,
  },
  "edgeroom.2": {
    tags: TAGS,
    streams: true,
    hasEdits: true,
    hasMotion: true,
    travels: true,
    hasExactOthers: true,
    hasAttachments: true,
    decodeMessage: decodeWire2Message,
  },
};
