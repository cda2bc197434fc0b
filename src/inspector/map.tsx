import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { LIMITS } from "../base/limits.ts";
import {
  type Area,
  type InspectedPlayer,
  keyText,
  type RoomMap,
  type RoomStatus,
  type TerrainMap,
} from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { Panel, PlayerName, Problem } from "./parts.tsx";
import { usePoll } from "./poll.ts";

const PIXELS = 1024;
const MIN_SPAN = 32;

export function MapView({ api, status, player }: { api: Api; status: RoomStatus; player?: InspectedPlayer }) {
  const [area, setArea] = useState(() => firstArea(status));
  const map = usePoll<RoomMap>(api, withQuery("/map", { ...area, player: player?.id }), 250);
  const terrain = usePoll<TerrainMap>(api, withQuery("/terrain", { ...area }), 2000);
  const ground = useMemo(
    () => terrain.shown && { ...terrain.shown, image: paintTerrain(terrain.shown) },
    [terrain.shown],
  );
  const avatar = player?.avatar ? keyText(player.avatar) : undefined;
  const canvas = useRef<HTMLCanvasElement>(null);
  const types = Object.keys(status.types);
  // Most answers about a quiet room are the same as the last, and are not drawn again.
  const picture = JSON.stringify(map.shown);
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (context) draw(context, area, ground, map.shown, types, avatar);
  }, [area, ground, picture, avatar]);

  const aim = (x: number, z: number, span = area.span) => setArea(areaAround(x, z, span));
  const zoom = (factor: number) => aim(area.x + area.span / 2, area.z + area.span / 2, area.span * factor);
  const centre = (event: MouseEvent) => {
    const scale = area.span / (canvas.current?.clientWidth ?? PIXELS);
    aim(area.x + event.offsetX * scale, area.z + event.offsetY * scale);
  };
  const view = map.shown?.view;
  const tools = (
    <nav>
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
        <canvas class="map" ref={canvas} width={PIXELS} height={PIXELS} onClick={centre} />
        <Problem error={map.error ?? terrain.error} />
      </div>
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
        {map.shown?.omitted ? ` ${map.shown.omitted} more entities are not drawn.` : ""}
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

/** Steps of the golden angle keep any number of types apart. */
function typeColor(index: number): string {
  return `hsl(${(index * 137.5 + 330) % 360} 95% 68%)`;
}

/** One pixel a sample, lit from the north-west so that slopes and walls show. */
function paintTerrain({ samples, colors, heights }: TerrainMap): OffscreenCanvas {
  const pixels = new ImageData(samples, samples);
  for (const [index, color] of colors.entries()) {
    if (color === null) continue;
    const neighbour = index % samples > 0 && colors[index - samples - 1] ? index - samples - 1 : index;
    const light = 0.85 + Math.max(-0.3, Math.min(0.3, (heights[index] - heights[neighbour]) * 0.08));
    const rgb = Number.parseInt(color.slice(1), 16);
    pixels.data.set([(rgb >> 16) * light, ((rgb >> 8) & 255) * light, (rgb & 255) * light, 255], index * 4);
  }
  const image = new OffscreenCanvas(samples, samples);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  return image;
}

type Ground = Area & { image: OffscreenCanvas };

function draw(
  context: CanvasRenderingContext2D,
  area: Area,
  ground: Ground | undefined,
  map: RoomMap | undefined,
  types: string[],
  avatar: string | undefined,
): void {
  const scale = PIXELS / area.span;
  const place = ({ x, z }: { x: number; z: number }) => [(x - area.x) * scale, (z - area.z) * scale] as const;
  const circle = (centre: { x: number; z: number }, radius: number) => {
    context.beginPath();
    context.arc(...place(centre), radius, 0, 2 * Math.PI);
  };
  context.reset();
  Object.assign(context, {
    imageSmoothingEnabled: false,
    lineWidth: 3,
    font: "600 24px system-ui",
    textAlign: "center",
  });
  if (ground) context.drawImage(ground.image, ...place(ground), ground.span * scale, ground.span * scale);
  if (map?.view?.radius !== undefined) {
    circle(map.view, map.view.radius * scale);
    Object.assign(context, { fillStyle: "#ffffff1c", strokeStyle: "#ffffff" });
    context.fill();
    context.stroke();
  }
  for (const marker of map?.markers ?? []) {
    const color = typeColor(types.indexOf(marker.type));
    circle(marker, marker.player === undefined ? 7 : 10);
    context.fillStyle = color;
    context.strokeStyle = marker.seen === false ? color : "#0d1117";
    if (marker.seen !== false) context.fill();
    context.stroke();
  }
  const chosen = map?.markers.find((marker) => keyText(marker) === avatar);
  if (chosen) {
    circle(chosen, 16);
    Object.assign(context, { strokeStyle: "#ffd60a", lineWidth: 6 });
    context.stroke();
  }
  // The chosen player's name goes first, so that it is never the one left out.
  const names = [...(chosen ? [chosen] : []), ...(map?.markers ?? [])].flatMap((marker) =>
    marker.player ? [{ text: marker.player, at: place(marker) }] : [],
  );
  drawNames(context, names);
}

/** Players start at one spot, so a name that would run into an earlier one is left out. */
function drawNames(context: CanvasRenderingContext2D, names: { text: string; at: readonly [number, number] }[]): void {
  const drawn: { x: number; y: number; reach: number }[] = [];
  Object.assign(context, { fillStyle: "#ffffff", strokeStyle: "#0d1117", lineWidth: 3 });
  for (const { text, at } of names) {
    const [x, y] = at;
    const reach = context.measureText(text).width / 2;
    if (drawn.some((other) => Math.abs(other.x - x) < other.reach + reach && Math.abs(other.y - y) < 24)) continue;
    drawn.push({ x, y, reach });
    context.strokeText(text, x, y - 24);
    context.fillText(text, x, y - 24);
  }
}
