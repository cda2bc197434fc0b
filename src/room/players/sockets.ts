// What a socket carries through hibernation, and how one is sent away.
import { isValues, trusted } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { encodeClose } from "../../protocol/close.ts";
import { ROOM_CODECS } from "../../protocol/codecs.ts";
import type { TravelNotice } from "../../protocol/frames.ts";
import { FIRST_SUBPROTOCOL, type Identity, negotiate, type Subprotocol } from "../../protocol/handshake.ts";
import { encodeTravelNotice } from "../../protocol/wire-2/frames.ts";
import type { Socket } from "../core/platform.ts";

/** What the Worker says of a join, beside who it is. */
export interface JoinTerms {
  /** The client comes from a match. */
  matched?: boolean;
  /** The Worker runs another version of the game than this room (DP1). */
  outdated?: boolean;
}

/** It outlives deploys, as what is in storage does, so its keys keep their names. */
type Attachment = { openedAtMs: number; protocol: Subprotocol } & (
  | ({ stage: "waiting"; identity: Identity } & JoinTerms)
  | {
      stage: "seated";
      instance: string;
      playerId: string;
      connectionEpoch: number;
      predicts: boolean;
      ahead?: readonly string[];
    }
);

export type Waiting = Extract<Attachment, { stage: "waiting" }>;

/** Undefined once the room is done with the socket, and for one that speaks a later release's wire. */
export function attachmentOf(socket: Socket): Attachment | undefined {
  const attachment = socket.readAttachment();
  if (!isValues(attachment)) return undefined;
  const protocol = negotiate([attachment.protocol ?? FIRST_SUBPROTOCOL]);
  return protocol && trusted({ ...attachment, protocol });
}

export function attach(socket: Socket, attachment: Attachment): void {
  socket.writeAttachment(attachment);
}

/** Closes a socket that the room has no place for. A stop may have come between dismissing it and its close frame. */
export function dismissStray(socket: Socket): void {
  dismiss(socket, new RoomError("restarted", "The room has restarted without this connection."));
}

export const replaced = () => new RoomError("replaced", "This player has joined again from somewhere else.");

/** The reason for closing a socket whose player has gone to another room. */
export class Travelled extends RoomError {
  readonly notice: TravelNotice;

  constructor(notice: TravelNotice) {
    super("travelled", "This player has gone to another room.");
    this.notice = notice;
  }
}

/** Closes a socket, first clearing its attachment so that nothing more from it wakes the room. */
export function dismiss(socket: Socket, error: RoomError): void {
  const { code, reason } = encodeClose(error instanceof Travelled ? sendOnward(socket, error) : error);
  socket.writeAttachment(null);
  socket.close(code, reason);
}

/** Tells a client where its player has gone, if its wire can say so. Gives the error to close its socket with. */
function sendOnward(socket: Socket, error: Travelled): RoomError {
  const protocol = attachmentOf(socket)?.protocol;
  if (!protocol) return error;
  if (!ROOM_CODECS[protocol].travels) return new RoomError("unsupported_protocol", error.message);
  socket.send(encodeTravelNotice(error.notice));
  return error;
}
