import type { RateLimit } from "@cloudflare/workers-types/index.ts";
import { checkIdentity, guestIdentity } from "../auth/identity.ts";
import { checkAudience, verifyMatchToken, verifyToken } from "../auth/token.ts";
import { messageOf, RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Credentials, Identity } from "../protocol/handshake.ts";
import { binding, type Env, secret } from "./bindings.ts";
import { log } from "./log.ts";
import type { AppOptions, Login } from "./options.ts";

/** Decides in the Worker who may come in, so that a refusal wakes no room. */
export class Admission<E extends Env> {
  private readonly options: AppOptions<E>;
  private readonly origins: Set<string> | undefined;

  constructor(options: AppOptions<E>) {
    this.options = options;
    this.origins = options.origins && new Set(options.origins.map(canonicalOrigin));
    if (checkAudience(options.audience, "invalid_definition") && options.authenticate) {
      const advice = "Leave it out, and check it there: verifyToken(secret, token, { audience, room }).";
      throw new RoomError("invalid_definition", `authenticate replaces the check that audience is for. ${advice}`);
    }
  }

  /** Only browsers send an origin, and only for them does it prove anything. */
  checkOrigin(request: Request): void {
    const origin = request.headers.get("Origin");
    if (!this.origins || origin === null || this.origins.has(origin) || origin === new URL(request.url).origin) return;
    throw new RoomError("forbidden_origin", `Pages from ${show(origin)} may not connect.`);
  }

  async admit(request: Request, env: E, credentials: Credentials, room: string | undefined): Promise<Identity> {
    this.checkOrigin(request);
    await this.checkRate(request, env);
    const { token, guestKey } = credentials;
    if (new TextEncoder().encode(token ?? guestKey).length > LIMITS.credentialBytes) {
      throw new RoomError("unauthorized", `A token or guest key is at most ${LIMITS.credentialBytes} bytes.`);
    }
    if (token === undefined && this.options.guests) return guestIdentity(guestKey);
    if (this.options.authenticate) return this.askApp({ token, request, env, room }, credentials);
    if (token === undefined) throw new RoomError("unauthorized", "This server admits no guests: pass a token.");
    const tokenSecret = secret(env, "EDGEROOM_SECRET");
    if (!tokenSecret) throw new RoomError("unauthorized", "The server cannot check tokens: set its EDGEROOM_SECRET.");
    const { audience } = this.options;
    if (room === undefined) return verifyMatchToken(tokenSecret, token, audience);
    return verifyToken(tokenSecret, token, { audience, room });
  }

  private async checkRate(request: Request, env: E): Promise<void> {
    if (this.options.rateLimit === undefined) return;
    const key = addressOf(request);
    const { success } = await binding<RateLimit>(env, this.options.rateLimit, "limit").limit({ key });
    if (!success) throw new RoomError("rate_limited", "Too many joins from this address: try again later.");
  }

  private async askApp(login: Login<E>, credentials: Credentials): Promise<Identity> {
    try {
      const verdict = await this.options.authenticate?.(login);
      if (verdict) return checkIdentity(verdict, "unauthorized");
    } catch (error) {
      if (error instanceof RoomError) throw error;
      log({ event: "authenticate_failed", level: "error", room: login.room, error: redact(error, credentials) });
      throw new RoomError("internal", "The login could not be checked: see the server's log.");
    }
    throw new RoomError("unauthorized", "The login was refused.");
  }
}

/** Cloudflare, or a proxy before `edgeroom serve`, sets the header. Plain workerd gives the peer's address and port. */
function addressOf({ headers, cf }: Request & { cf?: { clientIp?: string } }): string {
  return headers.get("CF-Connecting-IP") ?? cf?.clientIp?.replace(/:\d+$/, "") ?? "unknown";
}

/** JWT libraries quote the token in their errors. */
function redact(error: unknown, { token, guestKey }: Credentials): string {
  const text = (error instanceof Error && error.stack) || messageOf(error);
  const credential = token || guestKey;
  return credential ? text.replaceAll(credential, "[redacted]") : text;
}

function canonicalOrigin(origin: string): string {
  const url = URL.parse(origin);
  if (!url?.host || url.host.includes("*")) {
    throw new RoomError("invalid_definition", `origins takes the likes of "https://example.com", not ${show(origin)}.`);
  }
  // `url.origin` would be "null" for an app shell's scheme, such as capacitor://localhost.
  return `${url.protocol}//${url.host}`;
}
