// A replay as the map draws it. It needs no game definition: the rules say which types have a position.
import { isFiniteNumber, trusted, type Values } from "../base/data.ts";
import { LIMITS } from "../base/limits.ts";
import type { Area, EntityKey, InspectedRules, Marker, RoomMap, TerrainMap } from "../protocol/inspection.ts";
import { fromRecorded } from "../protocol/recorded-values.ts";
import { readReplay } from "../protocol/replay-file.ts";
import { Reel } from "../replay/reel.ts";
import { Tracks } from "../replay/tracks.ts";
import { mapTerrain } from "../room/host/admin/terrain-map.ts";
import { CELLS, chunkKey } from "../voxel/keys.ts";
import { defineMaterial } from "../voxel/materials.ts";
import type { Material } from "../voxel/types.ts";
import type { Subject } from "./subject.tsx";

export class PastRoom {
  readonly startMs: number;
  readonly endMs: number;
  private readonly reel: Reel;
  private readonly tracks: Tracks;
  private readonly materials: Material[];
  /** Of the players who joined or left in the span. */
  private readonly names = new Map<unknown, string>();
  /** Kept until a cell changes or the area does, since it takes far longer than the markers. */
  private ground: { area: Area; terrain: TerrainMap } | undefined;

  constructor(file: Uint8Array) {
    const { scene, moments } = readReplay(file);
    this.startMs = scene.startMs;
    this.endMs = scene.endMs;
    this.reel = new Reel(scene, moments);
    this.tracks = new Tracks(moments, scene.sampleMs, (values) => "x" in values || "z" in values);
    this.materials = scene.materials.map((material) => defineMaterial(material.name, trusted(material)));
    for (const { playerId, name } of moments.flatMap(({ notes = [] }) => notes)) {
      if (typeof name === "string") this.names.set(playerId, name);
    }
  }

  /** An avatar is labelled with its owner's name from the span, or else from `nameOf`. */
  mapAt(atMs: number, area: Area, rules: InspectedRules, nameOf: (playerId: string) => string): RoomMap {
    this.windTo(atMs);
    const placed = new Set(rules.entities.filter(({ position }) => position).map(({ name }) => name));
    const markers: Marker[] = [];
    let omitted = 0;
    for (const [id, generation, type, fields] of this.reel.entities.values()) {
      if (!placed.has(type)) continue;
      const next = this.tracks.next(id, this.reel.count, atMs);
      const [x, z] = ["x", "z"].map((axis) => between(fields[axis], next?.values[axis], next?.share ?? 0));
      if (!(x >= area.x && z >= area.z && x < area.x + area.span && z < area.z + area.span)) continue;
      const { ownerId } = fields;
      const isAvatar = type === rules.avatar && typeof ownerId === "string";
      const player = isAvatar ? (this.names.get(ownerId) ?? nameOf(ownerId)) : undefined;
      if (markers.length >= LIMITS.mapMarkers && !isAvatar) omitted++;
      else markers.push({ type, id, generation, x, z, player });
    }
    return { markers, omitted };
  }

  terrainAt(atMs: number, area: Area): TerrainMap {
    this.windTo(atMs);
    if (this.ground?.area === area) return this.ground.terrain;
    const cells = new Uint16Array(CELLS);
    const chunk = (cx: number, cy: number, cz: number) => {
      const block = this.reel.block(chunkKey(cx, cy, cz));
      block?.readInto(cells);
      return block && cells;
    };
    this.ground = { area, terrain: mapTerrain({ materials: this.materials, chunk }, this.reel.chunkKeys(), area) };
    return this.ground.terrain;
  }

  /** An entity, or a player's avatar, with its fields. Undefined if there was none at that time. */
  entityAt(
    atMs: number,
    subject: Subject,
    avatarType: string | null | undefined,
  ): (EntityKey & { fields: Values }) | undefined {
    this.windTo(atMs);
    const found = [...this.reel.entities.values()].find(([id, generation, type, { ownerId }]) =>
      subject.kind === "entity"
        ? id === subject.id && generation === subject.generation
        : subject.kind === "player" && type === avatarType && ownerId === subject.id,
    );
    return found && { id: found[0], generation: found[1], type: found[2], fields: trusted(fromRecorded(found[3])) };
  }

  private windTo(atMs: number): void {
    if (this.reel.windTo(atMs).keys.size > 0) this.ground = undefined;
  }
}

function between(from: unknown, to: unknown, share: number): number {
  if (!isFiniteNumber(from)) return Number.NaN;
  return isFiniteNumber(to) ? from + (to - from) * share : from;
}
