import type { Identity } from "../protocol/handshake.ts";

/** What `authenticate` is asked. */
export interface Login<Env> {
  /** What the client passed to `join`, if anything. */
  token: string | undefined;
  /** The request to join or to match, with its cookies. */
  request: Request;
  /** The Worker's bindings. */
  env: Env;
  /** The room's name, or undefined when the client asks the directory for a match. */
  room: string | undefined;
}

type Verdict = Identity | null;

/** What `createApp` is given. */
export interface AppOptions<Env> {
  /** The name of the binding to the class that `roomObject` made. */
  binding: string;
  /** The name of the binding to `Directory`. Without it there is no matchmaking. */
  directory?: string;
  /** Where a room is to start, should this request make it. Without a `locationHint` it starts near the request. */
  placement?(about: { room: string; request: Request }): { locationHint?: string } | undefined;
  /** Keeps the rooms and the directory inside one of Cloudflare's jurisdictions, such as `"eu"`. */
  jurisdiction?: string;
  /** Admits clients that have no token. */
  guests?: boolean;
  /** Replaces the check against `EDGEROOM_SECRET`. Null refuses with `unauthorized`, and a `RoomError` with its code. */
  authenticate?(login: Login<Env>): Verdict | Promise<Verdict>;
  /** With it, a token is admitted only if its `aud` names this. */
  audience?: string;
  /** The other origins whose pages may connect, such as `https://example.com`. Left out, any may. */
  origins?: readonly string[];
  /** The name of a rate-limit binding, which counts each address's joins and matches. */
  rateLimit?: string;
}
