import { type Context, Hono } from "hono";
import type { Values } from "../base/data.ts";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { decodeChunkBatch, encodeChunkBatch, NEXT_PAGE_HEADER } from "../protocol/chunk-transfer.ts";
import type { Area } from "../protocol/inspection.ts";
import { checkTags } from "../protocol/listing.ts";
import type { Rules } from "../room/api/define-room.ts";
import type { Platform } from "../room/core/platform.ts";
import { noSuchRoom } from "../room/core/refusals.ts";
import { importChunks } from "../room/host/admin/chunks.ts";
import { declaredTable, deleteRow, editEntity, setRow } from "../room/host/admin/edits.ts";
import { goneMatcher } from "../room/host/admin/gone-search.ts";
import type { EntityQuery } from "../room/host/admin/inspector.ts";
import { fieldsFromJson, valuesAsJson } from "../room/host/admin/json-values.ts";
import { resetRoom, storedInstance } from "../room/host/admin/reset.ts";
import { restoreRoom } from "../room/host/admin/restore.ts";
import type { RowQuery } from "../room/host/admin/tables.ts";
import type { Lifecycle } from "../room/host/lifecycle.ts";
import { readUnfolded } from "../room/persistence/readers.ts";
import type { ReadPiece } from "../storage/backup-upload.ts";
import { Store } from "../storage/store.ts";
import type { Box, Point } from "../voxel/types.ts";
import type { RoomStub } from "./bindings.ts";
import { Downloads } from "./downloads.ts";
import { errorResponse, flagParameter, integerParameter, optionalText, pageLimit, readBody, readJson } from "./http.ts";
import { Restores } from "./restores.ts";
import { shardKeys } from "./shards.ts";

const WRITE_METHODS = ["POST", "PUT"];
const BINARY = { "Content-Type": "application/octet-stream" };

/** A room's end of the admin API. The Worker has checked the key, and cut the path down to what follows the name. */
export class RoomAdmin {
  private readonly rules: Rules;
  private readonly platform: Platform;
  private readonly lifecycle: Lifecycle;
  private readonly room: RoomStub;
  private readonly downloads: Downloads;
  private readonly restores: Restores;
  private routes: Hono | undefined;

  constructor(rules: Rules, platform: Platform, lifecycle: Lifecycle, room: RoomStub) {
    this.rules = rules;
    this.platform = platform;
    this.lifecycle = lifecycle;
    this.room = room;
    this.downloads = new Downloads(platform);
    this.restores = new Restores(platform, (read) => this.restore(read));
  }

  async answer(request: Request): Promise<Response> {
    // Hono would answer a HEAD by running the GET, and a backup that nobody reads would stay open.
    if (request.method === "HEAD") return noRoute(request);
    // Most wakes have no admin request, so the routes are made for the first.
    this.routes ??= new Hono()
      .route("/", this.readRoutes())
      .route("/", this.writeRoutes())
      .route("/", this.editRoutes())
      .route("/", this.backupRoutes())
      .route("/", this.historyRoutes())
      .notFound((c) => noRoute(c.req.raw))
      .onError(errorResponse);
    return this.routes.fetch(request);
  }

  /** The room was closed or deleted, and its storage has gone from under the backups being sent and the one being received. */
  endTransfers(): void {
    this.downloads.cutAll("The room was closed.");
    this.restores.cut(new RoomError("room_closed", "The room closed during the upload. Send the backup again."));
  }

  private readRoutes(): Hono {
    const { lifecycle } = this;
    return new Hono()
      .get("/", (c) => c.json(lifecycle.inspect().status()))
      .get("/instance", (c) => c.json({ instance: storedInstance(this.platform.sql) }))
      .get("/rules", () => jsonWithBytes(lifecycle.inspect().rules()))
      .get("/players", (c) => c.json({ players: lifecycle.inspect().players() }))
      .get("/entities", (c) => jsonWithBytes(lifecycle.inspect().entities(entityQueryOf(c))))
      .get("/tombstones", (c) => c.json(lifecycle.inspect().tombstones(cursorOf(c), pageLimit(queryOf(c)))))
      .get("/tables", (c) => c.json({ tables: lifecycle.inspect().tables() }))
      .get("/tables/:name", (c) => jsonWithBytes(lifecycle.inspect().rows(c.req.param("name"), rowQueryOf(queryOf(c)))))
      .get("/map", (c) => c.json(lifecycle.inspect().map(areaOf(queryOf(c)), queryOf(c).get("player") ?? undefined)))
      .get("/terrain", (c) => c.json(lifecycle.inspect().terrainMap(areaOf(queryOf(c)))))
      .get("/chunks", (c) => {
        const { batch, next } = lifecycle.inspect().chunks(boxOf(queryOf(c)), cursorOf(c));
        if (next !== undefined) c.header(NEXT_PAGE_HEADER, String(next));
        return c.body(encodeChunkBatch(batch), 200, BINARY);
      });
  }

  private historyRoutes(): Hono {
    const { lifecycle } = this;
    const whole = (c: Context, name: string) => integerParameter(queryOf(c), name, 0, Number.MAX_SAFE_INTEGER);
    const spanOf = (c: Context) => ({ sinceMs: whole(c, "sinceMs"), untilMs: whole(c, "untilMs") });
    return new Hono()
      .get("/history", (c) => {
        const [playerId, type] = ["playerId", "type"].map((name) => queryOf(c).get(name) ?? undefined);
        const filter = { playerId, type, id: whole(c, "id"), generation: whole(c, "generation"), ...spanOf(c) };
        return jsonWithBytes(lifecycle.open().history.page(filter, cursorOf(c), pageLimit(queryOf(c))));
      })
      .get("/gone", (c) => {
        const query = queryOf(c);
        const page = { cursor: query.get("cursor") || undefined, limit: pageLimit(query) };
        return jsonWithBytes(
          lifecycle.open().history.gone({ ...page, matches: goneMatcher(query.get("search") ?? "") }),
        );
      })
      .get("/replay", async (c) => {
        const options = { ...spanOf(c), allFields: flagParameter(queryOf(c), "allFields") };
        return c.body(await lifecycle.open().history.replay(options), 200, BINARY);
      });
  }

  private backupRoutes(): Hono {
    const { lifecycle, restores } = this;
    return new Hono()
      .get("/backup", async (c) => {
        const withHistory = flagParameter(queryOf(c), "history");
        await lifecycle.storeEverything();
        const store = new Store(this.platform.sql);
        if (!store.boot) throw noSuchRoom();
        return this.downloads.start(readUnfolded(store), withHistory);
      })
      .get("/uploads/:id", (c) => c.json({ bytes: restores.upload(c.req.param("id")).bytes }))
      .on(WRITE_METHODS, "/uploads/:id", async (c) => {
        const part = await readBody(c.req.raw, LIMITS.transferBytes);
        const upload = restores.upload(c.req.param("id"));
        upload.add(integerParameter(queryOf(c), "offset", 0, LIMITS.uploadBytes) ?? 0, part);
        return c.json({ bytes: upload.bytes });
      })
      .delete("/uploads/:id", (c) => c.json({ deleted: restores.upload(c.req.param("id")).discard() }))
      .on(WRITE_METHODS, "/restore", async (c) => {
        const id = queryOf(c).get("upload");
        return c.json(await (id === null ? restores.fromBody(c.req.raw) : restores.fromUpload(id)));
      });
  }

  private writeRoutes(): Hono {
    const { lifecycle } = this;
    return new Hono()
      .on(WRITE_METHODS, "/chunks", async (c) => {
        const batch = decodeChunkBatch(await readBody(c.req.raw, LIMITS.transferBytes));
        const cells = await lifecycle.perform("import", (room) => importChunks(room.world, batch));
        return c.json({ chunks: batch.chunks.length, cells });
      })
      .on(WRITE_METHODS, "/create", async (c) => {
        const { settings, tags } = await bodyOf(c);
        const created = await this.room.create(settings, tags === undefined ? undefined : checkTags(tags));
        return c.json({ created }, created ? 201 : 200);
      })
      .on(WRITE_METHODS, "/kick", async (c) => {
        const body = await bodyOf(c);
        return c.json(await this.kick(optionalText(body, "playerId"), optionalText(body, "reason")));
      })
      .on(WRITE_METHODS, "/close", async (c) => {
        const reason = optionalText(await bodyOf(c), "reason");
        await lifecycle.perform("close", (room) => room.close(reason));
        return c.json({ closed: true });
      })
      .on(WRITE_METHODS, "/reset", async (c) => c.json(await this.reset(optionalText(await bodyOf(c), "instance"))))
      .on(WRITE_METHODS, "/actions/:name", async (c) => {
        const name = c.req.param("name");
        const args = fieldsFromJson(this.rules.$.actions.get(name)?.args ?? [], await bodyOf(c), name);
        return jsonWithBytes({ result: (await lifecycle.act(name, args, "admin")) ?? null });
      });
  }

  private editRoutes(): Hono {
    const { lifecycle } = this;
    const tableNamed = (name: string) => declaredTable(this.rules.$.tables, name);
    return new Hono()
      .on(WRITE_METHODS, "/entities/:key", async (c) => {
        const body = await bodyOf(c);
        await lifecycle.perform("edit", (room) => editEntity(room, c.req.param("key"), body));
        return c.json({ saved: true });
      })
      .on(WRITE_METHODS, "/tables/:name/set", async (c) => {
        const body = await bodyOf(c);
        await lifecycle.perform("edit", (room) => setRow(room, tableNamed(c.req.param("name")), body));
        return c.json({ saved: true });
      })
      .on(WRITE_METHODS, "/tables/:name/delete", async (c) => {
        const body = await bodyOf(c);
        const deleted = await lifecycle.perform("edit", (room) =>
          deleteRow(room, tableNamed(c.req.param("name")), body),
        );
        return c.json({ deleted });
      });
  }

  private async kick(playerId: string | undefined, reason: string | undefined): Promise<object> {
    if (playerId === undefined) throw new RoomError("invalid_value", "Say whom to kick, as { playerId }.");
    await this.lifecycle.perform("kick", (room) => {
      if (!room.player(playerId)) throw new RoomError("not_found", `No player ${show(playerId)} is seated.`);
      room.kick(playerId, reason);
    });
    return { kicked: true };
  }

  private async reset(instance: string | undefined): Promise<object> {
    const tags = resetRoom(this.platform, this.lifecycle, instance);
    await Promise.all(shardKeys(tags).map((shard) => this.room.relist(shard)));
    return { deleted: true };
  }

  private async restore(read: ReadPiece): Promise<object> {
    const replacing = () => this.downloads.cutAll("The room was restored.");
    const restored = await restoreRoom(this.rules.$, this.platform, this.lifecycle, read, replacing);
    await this.room.relist();
    return restored;
  }
}

function noRoute({ method, url }: Request): Response {
  const route = `${method} ${show(new URL(url).pathname)}`;
  return errorResponse(new RoomError("not_found", `The admin API has no route ${route}.`));
}

/** For answers that hold a game's values, whose bytes go as lists of numbers, and maps as objects. */
function jsonWithBytes(answer: object): Response {
  return new Response(valuesAsJson(answer), { headers: { "Content-Type": "application/json" } });
}

function bodyOf(c: Context): Promise<Values> {
  return readJson(c.req.raw, LIMITS.adminBodyBytes);
}

function queryOf(c: Context): URLSearchParams {
  return new URL(c.req.url).searchParams;
}

function cursorOf(c: Context): number {
  return integerParameter(queryOf(c), "cursor", 0, Number.MAX_SAFE_INTEGER) ?? 0;
}

function entityQueryOf(c: Context): EntityQuery {
  const query = queryOf(c);
  const [type, playerId, ownerId, search] = ["type", "player", "owner", "search"].map(
    (name) => query.get(name) ?? undefined,
  );
  return { cursor: cursorOf(c), limit: pageLimit(query), type, playerId, ownerId, search };
}

function rowQueryOf(query: URLSearchParams): RowQuery {
  const [prefix, by, cursor] = ["prefix", "by", "cursor"].map((name) => query.get(name) || undefined);
  return { prefix, by, cursor, descending: flagParameter(query, "descending"), limit: pageLimit(query) };
}

function areaOf(query: URLSearchParams): Area {
  const span = integerParameter(query, "span", 1, LIMITS.mapSpan) ?? 128;
  const corner = (axis: string) => integerParameter(query, axis, -LIMITS.coordinate, LIMITS.coordinate) ?? -(span >> 1);
  return { x: corner("x"), z: corner("z"), span };
}

function boxOf(query: URLSearchParams): Box | undefined {
  if (!query.has("min") && !query.has("max")) return undefined;
  const corner = (name: string): Point => {
    const parts = query.get(name)?.match(/^(-?\d+),(-?\d+),(-?\d+)$/);
    if (!parts) throw new RoomError("invalid_value", `${name} must be a cell, as x,y,z.`);
    return [Number(parts[1]), Number(parts[2]), Number(parts[3])];
  };
  const [min, max] = [corner("min"), corner("max")];
  if (min.some((low, axis) => low > max[axis])) throw new RoomError("invalid_value", "min must not be above max.");
  return { min, max };
}
