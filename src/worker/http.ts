import { isValues } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { encodeClose } from "../protocol/close.ts";
import { log } from "./log.ts";
import { isRetryable } from "./retries.ts";

/** Any other code is the request's fault, and answered with 400. */
const STATUSES = new Map([
  ["unauthorized", 401],
  ["forbidden_origin", 403],
  ["not_found", 404],
  ["admin_disabled", 404],
  ["no_directory", 404],
  ["no_history", 404],
  ["room_closed", 409],
  ["busy", 409],
  ["changed", 409],
  ["wrong_offset", 409],
  ["needs_migration", 409],
  ["migration_failed", 409],
  ["newer_version", 409],
  ["newer_format", 409],
  ["too_large", 413],
  ["rate_limited", 429],
  ["internal", 500],
  ["corrupt", 500],
  ["misconfigured", 500],
  ["overloaded", 503],
  ["index_building", 503],
  ["restarted", 503],
]);

/** The error that a caller may be told. A `RoomError` that crossed RPC has kept its name and code, but not its class. */
export function publicError(error: unknown): RoomError {
  if (error instanceof Error && error.name === "RoomError" && "code" in error && typeof error.code === "string") {
    return new RoomError(error.code, error.message);
  }
  log({ event: "request_failed", level: "error", error });
  if (isValues(error) && error.overloaded) return new RoomError("overloaded", "The room is too busy: try again later.");
  if (isRetryable(error)) return new RoomError("restarted", "The room is restarting: try again.");
  return new RoomError("internal", "The server failed: see its log.");
}

export function errorResponse(error: unknown): Response {
  const { code, message } = publicError(error);
  return Response.json({ error: { code, message } }, { status: STATUSES.get(code) ?? 400 });
}

/**
 * A browser hides a failed handshake's status from the page, so the socket is accepted and then closed with the cause.
 * For that it has to be given one of the versions of the wire that it offered, whichever that is.
 */
export function refuseUpgrade([protocol]: readonly string[], error: RoomError): Response {
  const { 0: client, 1: server } = new WebSocketPair();
  const { code, reason } = encodeClose(error);
  server.accept();
  server.close(code, reason);
  const headers = new Headers(protocol ? { "Sec-WebSocket-Protocol": protocol } : {});
  return new Response(null, { status: 101, webSocket: client, headers });
}

export async function readBody(request: Request, maxBytes: number): Promise<Uint8Array> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  let length = 0;
  for await (const part of request.body ?? []) {
    length += part.length;
    if (length > maxBytes) throw new RoomError("too_large", `The body is over ${maxBytes} bytes.`);
    parts.push(part);
  }
  return new Blob(parts).bytes();
}

/** Reads a JSON object. No body is an empty one. */
export async function readJson(request: Request, maxBytes: number): Promise<Record<string, unknown>> {
  const text = new TextDecoder().decode(await readBody(request, maxBytes));
  return text === "" ? {} : parseObject(text, "The body");
}

export function parseObject(text: string, what: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    if (isValues(value)) return value;
  } catch {
    // The parser's message quotes the text, which may hold a token.
  }
  throw new RoomError("invalid_value", `${what} must be a JSON object.`);
}

export function optionalText(body: Record<string, unknown>, name: string): string | undefined {
  const value = body[name];
  if (value === undefined || typeof value === "string") return value;
  throw new RoomError("invalid_value", `${name} must be text.`);
}

export function integerParameter(query: URLSearchParams, name: string, min: number, max: number): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (/^-?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new RoomError("invalid_value", `${name} must be an integer from ${min} to ${max}, not ${show(text)}.`);
}

export function flagParameter(query: URLSearchParams, name: string): boolean {
  const text = query.get(name) || "false";
  if (text === "true" || text === "false") return text === "true";
  throw new RoomError("invalid_value", `${name} must be true or false, not ${show(text)}.`);
}

export function pageLimit(query: URLSearchParams): number {
  return integerParameter(query, "limit", 1, LIMITS.pageItems) ?? 100;
}
