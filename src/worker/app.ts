import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { routePath } from "hono/route";
import { timingSafeEqual } from "hono/utils/buffer";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { roomNameFromSegment } from "../base/room-name.ts";
import { negotiate, offeredVersions, readCredentials, unsupportedProtocol } from "../protocol/handshake.ts";
import { checkTags } from "../protocol/listing.ts";
import { demand } from "../schema/fields.ts";
import { Admission } from "./admission.ts";
import { type Env, joinRequest, ROOM_ORIGIN, type RoomStub, secret } from "./bindings.ts";
import { errorResponse, optionalText, pageLimit, parseObject, publicError, readJson, refuseUpgrade } from "./http.ts";
import { INSPECTOR_PAGE, INSPECTOR_POLICY } from "./inspector.generated.ts";
import { log } from "./log.ts";
import { Matchmaker } from "./matchmaker.ts";
import type { AppOptions } from "./options.ts";
import { registry } from "./registry.ts";
import { Rooms } from "./rooms.ts";
import { type DirectoryAddress, Shards } from "./shards.ts";

type App<E extends Env> = Hono<{ Bindings: E }>;
type RequestContext = Context<{ Bindings: Env }>;

/** The Worker's routes, as a Hono app to export or to mount in another. Call it at the top level of the Worker. */
export function createApp<E extends object = Record<string, unknown>>(options: AppOptions<E>): Hono<{ Bindings: E }>;
export function createApp(options: AppOptions<Env>): App<Env> {
  checkOptions(options);
  registry.addApp({ rooms: options.binding, directory: options.directory, jurisdiction: options.jurisdiction });
  const admission = new Admission(options);
  const app: App<Env> = new Hono();
  // Middleware that is added to this app, such as basicAuth, refuses by throwing its answer.
  app.onError((error) => ("getResponse" in error ? error.getResponse() : errorResponse(error)));
  app.get("/health", (c) => c.json({ ok: true }));
  addJoinRoute(app, options, admission);
  addDirectoryRoutes(app, options, admission);
  addAdminRoutes(app, options);
  return app;
}

function checkOptions(options: AppOptions<Env>): void {
  demand(
    typeof options?.binding === "string",
    'createApp needs the name of the rooms\' binding, as { binding: "ROOMS" }.',
  );
  const { placement, jurisdiction } = options;
  demand(
    placement === undefined || typeof placement === "function",
    `placement must be a function, not ${show(placement)}.`,
  );
  demand(
    jurisdiction === undefined || typeof jurisdiction === "string",
    `jurisdiction must be a name such as "eu", not ${show(jurisdiction)}.`,
  );
}

function directoryOf({ directory, binding, jurisdiction }: AppOptions<Env>): DirectoryAddress | undefined {
  return directory === undefined ? undefined : { directory, rooms: binding, jurisdiction };
}

function roomsOf(c: RequestContext, options: AppOptions<Env>): Rooms {
  return new Rooms(options, c.env, c.req.raw);
}

function matchmakerOf(c: RequestContext, options: AppOptions<Env>): Matchmaker {
  const address = directoryOf(options);
  if (!address) throw new RoomError("no_directory", "This server has no directory: pass `directory` to createApp.");
  return new Matchmaker(roomsOf(c, options), new Shards(c.env, address), (room) => registry.gamesFor(room));
}

function addJoinRoute(app: App<Env>, options: AppOptions<Env>, admission: Admission<Env>): void {
  app.on("GET", ["/rooms/:room", "/rooms/:room/"], async (c, next) => {
    if (!isUpgrade(c)) return next();
    let room: string | undefined;
    try {
      room = roomInPath(c).name;
      const versions = offeredVersions(offeredProtocols(c));
      if (!negotiate(versions)) throw unsupportedProtocol();
      const identity = await admission.admit(c.req.raw, c.env, readCredentials(offeredProtocols(c)), room);
      const join = {
        identity,
        offered: versions,
        matched: c.req.query("matched") !== undefined,
        games: registry.gamesFor(room),
      };
      return await roomsOf(c, options).call(room, (stub) => forward(stub, joinRequest(join)));
    } catch (error) {
      return refuseJoin(c, publicError(error), room);
    }
  });
  app.get("/rooms/*", async (c, next) => {
    if (!isUpgrade(c) || !negotiate(offeredVersions(offeredProtocols(c)))) return next();
    const advice = "Join /rooms/NAME, with the name escaped by encodeURIComponent.";
    return refuseJoin(c, new RoomError("invalid_room_name", advice), undefined);
  });
}

/** Gives a copy of the room's answer, whose headers an app's middleware can add to. */
async function forward(room: RoomStub, request: Request): Promise<Response> {
  const answer = await room.fetch(request);
  return new Response(answer.body, answer);
}

function isUpgrade(c: Context): boolean {
  return c.req.header("Upgrade")?.toLowerCase() === "websocket";
}

function offeredProtocols(c: Context): string {
  return c.req.header("Sec-WebSocket-Protocol") ?? "";
}

function refuseJoin(c: Context, error: RoomError, room: string | undefined): Response {
  log({ event: "join_refused", level: "info", room, code: error.code });
  return refuseUpgrade(offeredVersions(offeredProtocols(c)), error);
}

/** The route's `:room` and the segments after it, from the raw URL, since Hono's own decoding forgives bad escapes. */
function roomInPath(c: Context): { name: string; rest: string[] } {
  const segments = (path: string) => path.split("/").filter((segment) => segment !== "");
  const [name, ...rest] = segments(new URL(c.req.url).pathname).slice(segments(routePath(c)).lastIndexOf(":room"));
  return { name: roomNameFromSegment(name), rest };
}

function addDirectoryRoutes(app: App<Env>, options: AppOptions<Env>, admission: Admission<Env>): void {
  // Any page may read these answers, so that a foreign one can learn why it was refused.
  // Cookies count as they do for a join: `checkOrigin` refuses a foreign page before anything is done for it.
  const anyOrigin = cors({
    origin: (origin) => origin,
    credentials: true,
    allowMethods: ["GET", "POST"],
    maxAge: 86_400,
  });
  app.on(["GET", "OPTIONS"], ["/rooms", "/rooms/"], anyOrigin, async (c) => {
    admission.checkOrigin(c.req.raw);
    const query = new URL(c.req.url).searchParams;
    const tags = checkTags(parseObject(query.get("tags") ?? "{}", "tags"));
    return c.json(
      await matchmakerOf(c, options).list({ tags, openOnly: true, limit: pageLimit(query) }, query.get("cursor")),
    );
  });
  app.on(["POST", "OPTIONS"], "/match", anyOrigin, async (c) => {
    const matchmaker = matchmakerOf(c, options);
    const body = await readJson(c.req.raw, LIMITS.matchBodyBytes);
    const credentials = { token: optionalText(body, "token"), guestKey: optionalText(body, "guestKey") };
    const { playerId } = await admission.admit(c.req.raw, c.env, credentials, undefined);
    return c.json({ room: await matchmaker.match(playerId, checkTags(body.tags), body.settings) });
  });
}

function addAdminRoutes(app: App<Env>, options: AppOptions<Env>): void {
  app.on("GET", ["/admin", "/admin/"], (c) => {
    adminKey(c.env);
    return c.html(INSPECTOR_PAGE, 200, { "Content-Security-Policy": INSPECTOR_POLICY });
  });
  app.on("GET", ["/admin/rooms", "/admin/rooms/"], async (c) => {
    await checkAdmin(c);
    if (options.directory === undefined) return c.json({ rooms: [] });
    const query = new URL(c.req.url).searchParams;
    const search = { tags: {}, openOnly: false, limit: pageLimit(query) };
    return c.json(await matchmakerOf(c, options).list(search, query.get("cursor")));
  });
  app.all("/admin/rooms/:room/*", async (c) => {
    await checkAdmin(c);
    const { name, rest } = roomInPath(c);
    const { method, body, url } = c.req.raw;
    const target = `${ROOM_ORIGIN}/${rest.join("/")}${new URL(url).search}`;
    const send = (stub: RoomStub) => forward(stub, new Request(target, { method, body }));
    const rooms = roomsOf(c, options);
    // Only the caller knows whether a write is safe to repeat. It is told `restarted`.
    return method === "GET" ? rooms.call(name, send) : send(rooms.stub(name));
  });
}

function adminKey(env: Env): string {
  const key = secret(env, "EDGEROOM_ADMIN_KEY");
  if (key === undefined)
    throw new RoomError("admin_disabled", "There is no admin API until EDGEROOM_ADMIN_KEY is set.");
  return key;
}

async function checkAdmin(c: RequestContext): Promise<void> {
  const offered = c.req.header("Authorization")?.match(/^Bearer +(.*)$/i)?.[1] ?? "";
  if (await timingSafeEqual(adminKey(c.env), offered)) return;
  log({ event: "admin_refused", level: "warn" });
  throw new RoomError("unauthorized", "Send the admin key as Authorization: Bearer KEY.");
}
