// What a socket carries through hibernation, and how one is sent away.
import { isValues, trusted } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { encodeClose } from "../../protocol/close.ts";
import type { Identity } from "../../protocol/handshake.ts";
import type { Socket } from "../platform.ts";

export type Attachment =
  | { stage: "waiting"; openedAtMs: number; identity: Identity }
  | {
      stage: "seated";
      openedAtMs: number;
      instance: string;
      playerId: string;
      connectionEpoch: number;
      predicts: boolean;
    };

/** Undefined once the room is done with the socket. */
export function attachmentOf(socket: Socket): Attachment | undefined {
  const attachment = socket.readAttachment();
  return isValues(attachment) ? trusted(attachment) : undefined;
}

export function attach(socket: Socket, attachment: Attachment): void {
  socket.writeAttachment(attachment);
}

/** Closes a socket that the room has no place for. A stop may have come between dismissing it and its close frame. */
export function dismissStray(socket: Socket): void {
  dismiss(socket, new RoomError("restarted", "The room has restarted without this connection."));
}

/** Closes a socket, first clearing its attachment so that nothing more from it wakes the room. */
export function dismiss(socket: Socket, error: RoomError): void {
  const { code, reason } = encodeClose(error);
  socket.writeAttachment(null);
  socket.close(code, reason);
}
