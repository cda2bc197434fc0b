import { RoomError } from "../base/errors.ts";

/** WebSocket close codes by error code. A game's own refusal from `onJoin` travels as `refused`. */
const CLOSE_CODES = {
  left: 1000,
  refused: 4000,
  unauthorized: 4001,
  forbidden_origin: 4002,
  invalid_room_name: 4003,
  not_found: 4004,
  room_full: 4005,
  room_closed: 4006,
  replaced: 4007,
  kicked: 4008,
  seat_expired: 4009,
  unsupported_protocol: 4010,
  travelled: 4011,
  bad_message: 4100,
  too_large: 4101,
  rate_limited: 4102,
  too_many_commands: 4103,
  too_slow: 4104,
  timed_out: 4105,
  superseded: 4106,
  restarted: 4107,
  internal: 4108,
  command_gap: 4109,
};

const numbers = new Map<string, number>(Object.entries(CLOSE_CODES));
const REASON_BYTES = 123;

/** The close frame for an error. Its reason is `code: message`, cut to fit on a character boundary. */
export function encodeClose(error: RoomError): { code: number; reason: string } {
  const text = error.message === error.code ? error.code : `${error.code}: ${error.message}`;
  const bytes = new Uint8Array(REASON_BYTES);
  const { written } = new TextEncoder().encodeInto(text, bytes);
  const reason = new TextDecoder().decode(bytes.subarray(0, written));
  return { code: numbers.get(error.code) ?? CLOSE_CODES.refused, reason };
}

/** The error that a close frame carries. A close that is not Edgeroom's is `unreachable`. */
export function decodeClose(code: number, reason: string): RoomError {
  if (code < 4000 || reason === "") return new RoomError("unreachable", `The connection was lost (code ${code}).`);
  const split = reason.indexOf(": ");
  return split < 0 ? new RoomError(reason) : new RoomError(reason.slice(0, split), reason.slice(split + 2));
}
