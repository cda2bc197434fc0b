import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { LIMITS } from "../base/limits.ts";
import {
  type Area,
  type InspectedPlayer,
  type InspectedRules,
  keyText,
  type RoomMap,
  type RoomStatus,
  type TerrainMap,
} from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { drawMap, MAP_PIXELS, paintTerrain, typeColor } from "./map-drawing.ts";
import { Panel, PlayerName, Problem } from "./parts.tsx";
import { usePoll } from "./poll.ts";
import { type Rewind, rewindAround, Scrubber, usePast } from "./scrubber.tsx";
import { type Subject, SubjectName } from "./subject.tsx";
import { FieldList } from "./value.tsx";

const MIN_SPAN = 32;

interface Props {
  api: Api;
  status: RoomStatus;
  rules: InspectedRules | undefined;
  players: InspectedPlayer[];
  /** Whose view the live map shows. */
  player: InspectedPlayer | undefined;
  /** What the map of the past rings. */
  subject: Subject | undefined;
  /** Undefined while the map is live. */
  rewind: Rewind | undefined;
  onRewind(rewind: Rewind | undefined): void;
}

export function MapView({ api, status, rules, players, player: chosen, subject, rewind, onRewind }: Props) {
  const [area, setArea] = useState(() => firstArea(status));
  const player = rewind ? undefined : chosen;
  const liveMap = usePoll<RoomMap>(api, rewind ? undefined : withQuery("/map", { ...area, player: player?.id }), 250);
  const liveTerrain = usePoll<TerrainMap>(api, rewind ? undefined : withQuery("/terrain", { ...area }), 2000);
  const past = usePast(api, rewind);
  const nameOf = (id: string) => players.find((other) => other.id === id)?.name ?? id;
  const map = rewind ? rules && past.room?.mapAt(past.atMs, area, rules, nameOf) : liveMap.shown;
  const terrain = rewind ? past.room?.terrainAt(past.atMs, area) : liveTerrain.shown;
  const ground = useMemo(() => terrain && { ...terrain, image: paintTerrain(terrain) }, [terrain]);
  const followed = subject && past.room?.entityAt(past.atMs, subject, rules?.avatar);
  const ringedEntity = followed ?? player?.avatar;
  const ringed = ringedEntity ? keyText(ringedEntity) : undefined;
  const canvas = useRef<HTMLCanvasElement>(null);
  const types = Object.keys(status.types);
  // Most answers about a quiet room are the same as the last, and are not drawn again.
  const picture = JSON.stringify(map);
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (context) drawMap(context, area, ground, map, types, ringed);
  }, [area, ground, picture, ringed]);
  useEffect(() => {
    if (rewind) canvas.current?.closest("section")?.scrollIntoView({ block: "nearest" });
  }, [rewind]);

  const aim = (x: number, z: number, span = area.span) => setArea(areaAround(x, z, span));
  const zoom = (factor: number) => aim(area.x + area.span / 2, area.z + area.span / 2, area.span * factor);
  const centre = (event: MouseEvent) => {
    const scale = area.span / (canvas.current?.clientWidth ?? MAP_PIXELS);
    aim(area.x + event.offsetX * scale, area.z + event.offsetY * scale);
  };
  const view = map?.view;
  const { x, z } = followed?.fields ?? {};
  const tools = (
    <nav>
      {typeof x === "number" && typeof z === "number" && (
        <button type="button" onClick={() => aim(x, z)}>
          Go to it
        </button>
      )}
      {(rewind || rules?.history === "recording") && (
        <button type="button" onClick={() => onRewind(rewind ? undefined : rewindAround(status.now, status.now))}>
          {rewind ? "Back to live" : "Rewind"}
        </button>
      )}
      {player && view && (
        <button type="button" onClick={() => aim(view.x, view.z)}>
          Go to player
        </button>
      )}
      <button type="button" aria-label="Zoom in" disabled={area.span <= MIN_SPAN} onClick={() => zoom(0.5)}>
        +
      </button>
      <button type="button" aria-label="Zoom out" disabled={area.span >= LIMITS.mapSpan} onClick={() => zoom(2)}>
        −
      </button>
    </nav>
  );
  return (
    <Panel title="Map" tools={tools}>
      <div class="stage">
        <canvas
          class={rewind ? "map past" : "map"}
          ref={canvas}
          width={MAP_PIXELS}
          height={MAP_PIXELS}
          onClick={centre}
        />
        <Problem error={past.error ?? liveMap.error ?? liveTerrain.error} />
      </div>
      {rewind && <Scrubber rewind={rewind} past={past} nowMs={status.now} onRewind={onRewind} />}
      {past.room && subject && subject.kind !== "room" && (
        <p class="excerpt">
          <span class="field subject">
            <SubjectName subject={subject} />
          </span>{" "}
          {followed ? <FieldList fields={followed.fields} /> : "was not in the room at this time."}
        </p>
      )}
      <p class="quiet">
        {types.map((type, index) => (
          <span class="field" key={type}>
            <span style={{ color: typeColor(index) }}>●</span> {type}
          </span>
        ))}
        x {area.x} to {area.x + area.span - 1}, z {area.z} to {area.z + area.span - 1}. Click to move the centre.
        {player?.avatar && (
          <>
            {" "}
            The yellow ring is on <PlayerName player={player} />.
          </>
        )}
        {player?.connected && " Hollow marks are not in their view."}
        {map?.omitted ? ` ${map.omitted} more entities are not drawn.` : ""}
      </p>
    </Panel>
  );
}

function firstArea({ bounds }: RoomStatus): Area {
  if (!bounds) return areaAround(0, 0, 128);
  const { min, max } = bounds;
  const width = Math.max(max[0] - min[0], max[2] - min[2]) + 1;
  const span = Math.min(256, Math.max(MIN_SPAN, 2 ** Math.ceil(Math.log2(width))));
  return areaAround((min[0] + max[0] + 1) / 2, (min[2] + max[2] + 1) / 2, span);
}

function areaAround(x: number, z: number, span: number): Area {
  const corner = (middle: number) =>
    Math.max(-LIMITS.coordinate, Math.min(LIMITS.coordinate, Math.round(middle - span / 2)));
  return { x: corner(x), z: corner(z), span };
}
