// What to do about a failure, in the command's terms. The Worker's own messages are written for any caller.
import { isValues } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";

const SAVE_AND_RESET =
  "To start it afresh instead, save it with `edgeroom backup`, and delete it with `edgeroom reset`.";

/** For a room that does not open. One that is damaged, or in a later format, cannot be backed up. */
const WAYS_OUT = new Map([
  ["needs_migration", SAVE_AND_RESET],
  ["migration_failed", SAVE_AND_RESET],
  ["newer_version", SAVE_AND_RESET],
  [
    "newer_format",
    "Or delete it for good with `edgeroom reset`. Only the newer release can run `edgeroom backup` on it.",
  ],
  ["corrupt", "`edgeroom restore` loads a backup. If you have none, delete the room with `edgeroom reset`."],
  [
    "restarted",
    "Run it again. If the room never comes up, `edgeroom backup` and `edgeroom reset` work without opening it.",
  ],
]);

export function advised(error: RoomError, advice: string | undefined): RoomError {
  return advice ? new RoomError(error.code, `${error.message} ${advice}`) : error;
}

export function withWayOut(error: RoomError): RoomError {
  return advised(error, WAYS_OUT.get(error.code));
}

/** The error for a `fetch` that got no answer. */
export function requestFailed(base: string, error: unknown): RoomError {
  const outer = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const cause: unknown = outer instanceof AggregateError ? outer.errors[0] : outer;
  const code = isValues(cause) ? String(cause.code) : "";
  // These are what OpenSSL makes of an answer in plain HTTP.
  if (/^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|RECORD_LAYER_FAILURE)$/.test(code)) {
    const advice = `Use ${base.replace(/^https/, "http")}, as a local server needs.`;
    return new RoomError("unreachable", `The server at ${base} does not speak HTTPS. ${advice}`);
  }
  const advice = /SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)
    ? "If you trust its certificate, name that file in NODE_EXTRA_CA_CERTS."
    : "Is the Worker running there?";
  return new RoomError("unreachable", `The request to ${base} failed (${messageOf(cause)}). ${advice}`);
}

/** The error for an answer that Edgeroom's admin API would not give. */
export function notEdgeroom(base: string, { status }: Response): RoomError {
  const error = new RoomError("bad_answer", `${base} answered ${status}, and not as Edgeroom's admin API does.`);
  if (status >= 300 && status < 400) {
    return advised(error, "The admin key is not sent on to a redirect: give the final URL, perhaps with https://.");
  }
  return advised(error, base.endsWith("/admin") ? "Give the URL that players join, without /admin." : undefined);
}
