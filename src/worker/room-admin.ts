import { tryDecode } from "hono/utils/url";
import { RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { decodeChunkBatch, encodeChunkBatch, NEXT_PAGE_HEADER } from "../protocol/chunk-transfer.ts";
import type { Area } from "../protocol/inspection.ts";
import { checkTags } from "../protocol/listing.ts";
import { exportBox, exportStored, importChunks } from "../room/admin/chunks.ts";
import { entitiesOf, mapOf, playersOf, statusOf, storedChunks, tombstonesOf } from "../room/admin/inspection.ts";
import { prepareBackup, restore } from "../room/admin/restore.ts";
import { surveyTerrain } from "../room/admin/terrain.ts";
import type { Authority } from "../room/authority.ts";
import type { Lifecycle } from "../room/lifecycle.ts";
import type { Platform } from "../room/platform.ts";
import type { Rules } from "../room/rules.ts";
import { badBackup, type ReadPiece } from "../storage/backup-upload.ts";
import type { Box, Point } from "../voxel/types.ts";
import type { RoomStub } from "./bindings.ts";
import { Downloads } from "./downloads.ts";
import { integerParameter, optionalText, pageLimit, readBody, readJson } from "./http.ts";

/** A room's end of the admin API. The Worker has checked the key, and cut the path down to what follows the name. */
export class RoomAdmin {
  private readonly rules: Rules;
  private readonly platform: Platform;
  private readonly lifecycle: Lifecycle;
  private readonly room: RoomStub;
  private readonly downloads: Downloads;
  private restoring = false;
  /** Fails the upload that is waiting for its next piece, if one is. */
  private cutUpload: ((error: RoomError) => void) | undefined;

  constructor(rules: Rules, platform: Platform, lifecycle: Lifecycle, room: RoomStub) {
    this.rules = rules;
    this.platform = platform;
    this.lifecycle = lifecycle;
    this.room = room;
    this.downloads = new Downloads(platform);
  }

  async answer(request: Request): Promise<Response> {
    const { pathname, searchParams } = new URL(request.url);
    const answer = await (request.method === "GET" ? this.read(pathname, searchParams) : this.write(pathname, request));
    if (!answer) throw new RoomError("not_found", `The admin API has no route ${request.method} ${show(pathname)}.`);
    if (answer instanceof Response) return answer;
    const json = JSON.stringify(answer, (_key, value) => (value instanceof Uint8Array ? [...value] : value));
    return new Response(json, { headers: { "Content-Type": "application/json" } });
  }

  /** The room has closed, and its storage has gone from under the backups being sent and the one being received. */
  endTransfers(): void {
    this.downloads.cutAll("The room was closed.");
    this.cutUpload?.(new RoomError("room_closed", "The room closed during the upload. Send the backup again."));
  }

  private read(route: string, query: URLSearchParams): object | undefined {
    const state = () => this.lifecycle.open().state;
    const cursor = integerParameter(query, "cursor", 0, Number.MAX_SAFE_INTEGER) ?? 0;
    const playerId = query.get("player") ?? undefined;
    switch (route) {
      case "/":
        return statusOf(this.lifecycle.open());
      case "/players":
        return { players: playersOf(state()) };
      case "/entities":
        return entitiesOf(state(), { cursor, limit: pageLimit(query), type: query.get("type") ?? undefined, playerId });
      case "/tombstones":
        return tombstonesOf(state(), cursor, pageLimit(query));
      case "/map":
        return mapOf(state(), areaOf(query), playerId);
      case "/terrain":
        return surveyTerrain(state().terrain.world, storedChunks(state(), "skip"), areaOf(query));
      case "/chunks":
        return chunkPage(this.lifecycle.open(), boxOf(query), cursor);
      case "/backup":
        return prepareBackup(this.lifecycle, this.platform).then(() => this.downloads.start());
    }
    return undefined;
  }

  private async write(route: string, request: Request): Promise<object | undefined> {
    if (request.method !== "POST" && request.method !== "PUT") return undefined;
    if (route === "/restore") return this.restore(request);
    if (route === "/chunks") {
      const batch = decodeChunkBatch(await readBody(request, LIMITS.transferBytes));
      const cells = await this.lifecycle.perform((state) => importChunks(state.terrain.world, batch));
      return { chunks: batch.chunks.length, cells };
    }
    const body = await readJson(request, LIMITS.adminBodyBytes);
    if (route === "/create") {
      const created = await this.room.create(body.settings, body.tags === undefined ? undefined : checkTags(body.tags));
      return Response.json({ created }, { status: created ? 201 : 200 });
    }
    if (route === "/kick") return this.kick(optionalText(body, "playerId"), optionalText(body, "reason"));
    if (route === "/close") {
      const reason = optionalText(body, "reason");
      await this.lifecycle.perform((state) => state.room.close(reason));
      return { closed: true };
    }
    const action = route.match(/^\/actions\/([^/]+)$/)?.[1];
    return action === undefined
      ? undefined
      : { result: (await this.lifecycle.act(tryDecode(action, decodeURIComponent), body)) ?? null };
  }

  private async kick(playerId: string | undefined, reason: string | undefined): Promise<object> {
    if (playerId === undefined) throw new RoomError("invalid_value", "Say whom to kick, as { playerId }.");
    await this.lifecycle.perform(({ room }) => {
      if (!room.player(playerId)) throw new RoomError("not_found", `No player ${show(playerId)} is seated.`);
      room.kick(playerId, reason);
    });
    return { kicked: true };
  }

  private async restore(request: Request): Promise<object> {
    if (this.restoring) throw new RoomError("busy", "Another restore of this room is under way.");
    this.restoring = true;
    try {
      const replacing = () => this.downloads.cutAll("The room was restored.");
      const restored = await restore(this.rules.$, this.platform, this.lifecycle, this.piecesOf(request), replacing);
      await this.room.relist();
      return restored;
    } finally {
      this.restoring = false;
    }
  }

  private piecesOf({ body }: Request): ReadPiece {
    const reader = body?.getReader();
    return async () => {
      const cut = Promise.withResolvers<never>();
      const cancel = this.platform.setTimer(cut.reject, LIMITS.transferStallMs);
      this.cutUpload = cut.reject;
      try {
        return (await Promise.race([reader?.read(), cut.promise]))?.value;
      } catch (error) {
        throw error instanceof RoomError ? error : badBackup("The upload stalled or broke off.");
      } finally {
        cancel();
        this.cutUpload = undefined;
      }
    };
  }
}

function chunkPage(authority: Authority, box: Box | undefined, cursor: number): Response {
  const { state, archive } = authority;
  const { world } = state.terrain;
  const { batch, next } = box
    ? exportBox(world, box, cursor)
    : exportStored(world, storedChunks(state, "throw"), cursor);
  // What a box generated stays in memory until a checkpoint, which a parked room would never come to.
  if (archive.hasUnsavedChunks) authority.wake();
  const headers = new Headers({ "Content-Type": "application/octet-stream" });
  if (next !== undefined) headers.set(NEXT_PAGE_HEADER, String(next));
  return new Response(encodeChunkBatch(batch), { headers });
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
