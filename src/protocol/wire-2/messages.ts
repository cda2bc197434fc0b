// What a client sends: the messages of version 1, and receipts.
import type { ByteWriter } from "../../base/bytes.ts";
import { isCount } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { packPlain } from "../../base/msgpack-writer.ts";
import type { Message, ReceivedMessage } from "../messages.ts";
import { encodeMessage, messageOfKind, readMessage } from "../wire-1/messages.ts";

const RECEIPT = 4;

export function encodeWire2Message(message: Message, writer?: ByteWriter): Uint8Array {
  if (message.kind !== "receipt") return encodeMessage(message, writer);
  return packPlain([RECEIPT, message.frame, message.pieces], writer);
}

export function decodeWire2Message(bytes: Uint8Array, mostCommands = Infinity): ReceivedMessage {
  return readMessage(bytes, (kind, parts) => {
    if (kind !== RECEIPT) return messageOfKind(kind, parts, mostCommands);
    const [frame, pieces] = [parts.value(), parts.value()];
    if (isCount(frame) && isCount(pieces)) return { kind: "receipt", frame, pieces };
    throw new RoomError("bad_message", "A receipt has two whole numbers.");
  });
}
