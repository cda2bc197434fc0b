import { type Area, keyText, type RoomMap, type TerrainMap } from "../protocol/inspection.ts";

export const MAP_PIXELS = 1024;

/** Steps of the golden angle keep any number of types apart. */
export function typeColor(index: number): string {
  return `hsl(${(index * 137.5 + 330) % 360} 95% 68%)`;
}

/** One pixel a sample, lit from the north-west so that slopes and walls show. */
export function paintTerrain({ samples, colors, heights }: TerrainMap): OffscreenCanvas {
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

export function drawMap(
  context: CanvasRenderingContext2D,
  area: Area,
  ground: Ground | undefined,
  map: RoomMap | undefined,
  types: string[],
  ringed: string | undefined,
): void {
  const scale = MAP_PIXELS / area.span;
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
  const chosen = map?.markers.find((marker) => keyText(marker) === ringed);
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
