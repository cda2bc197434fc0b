import { RoomError } from "../../base/errors.ts";

const CODE_LENGTH = 64;
const MESSAGE_LENGTH = 512;

export const noSuchRoom = () => new RoomError("not_found", "There is no such room.");
export const restarting = () => new RoomError("restarted", "The room is restarting.");

/** A refusal is stored until it is acknowledged, so its words are cut short. */
export function briefly({ code, message }: RoomError): [code: string, message: string] {
  return [cut(code, CODE_LENGTH), cut(message, MESSAGE_LENGTH)];
}

function cut(text: string, length: number): string {
  return String(text).slice(0, length).toWellFormed();
}
