// view.ts: the room from above, with the player's hero in the middle
import type { ClientRoom } from "edgeroom/client";
import { EDGE, type game, REACH } from "./game.ts";

type Room = ClientRoom<typeof game>;
type Place = { x: number; z: number };
/** The side of a cell, in CSS pixels. */
const CELL = 28;

/** Draws on every animation frame, until `signal` aborts. */
export function showRoom(canvas: HTMLCanvasElement, room: Room, signal?: AbortSignal): void {
  const pen = canvas.getContext("2d");
  if (!pen || signal?.aborted) return;
  draw(pen, room);
  requestAnimationFrame(() => showRoom(canvas, room, signal));
}

function draw(pen: CanvasRenderingContext2D, room: Room): void {
  const { canvas } = pen;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  // `pose` is where to draw an entity now: predicted for your own hero, and interpolated for the others.
  const camera = room.avatar ? room.pose(room.avatar) : { x: 0, z: 0 };
  // Setting its size also clears a canvas.
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(Math.round(width / 2 - camera.x * CELL), Math.round(height / 2 - camera.z * CELL));
  pen.font = "600 14px system-ui, sans-serif";
  pen.textAlign = "center";

  for (const x of cellsAround(camera.x, width)) {
    for (const z of cellsAround(camera.z, height)) {
      const material = room.world.get(x, 0, z);
      pen.fillStyle = material?.solid ? material.color : "#202834";
      pen.fillRect(x * CELL, z * CELL, CELL - 1, CELL - 1);
    }
  }
  drawDisc(pen, camera, REACH, "#5ec8f214");
  for (const coin of room.all("coin")) drawDisc(pen, coin, 0.3, "#f2c744", `${coin.value}`);
  for (const hero of room.all("hero")) {
    drawDisc(pen, room.pose(hero), 0.5, hero === room.avatar ? "#5ec8f2" : "#f28a5e", hero.name);
  }
}

/** Along one axis, the cells of the world that are on the screen. */
function* cellsAround(centre: number, pixels: number): Generator<number> {
  const half = pixels / CELL / 2;
  for (let cell = Math.max(-EDGE, Math.floor(centre - half)); cell < Math.min(EDGE, centre + half); cell++) yield cell;
}

function drawDisc(pen: CanvasRenderingContext2D, { x, z }: Place, radius: number, color: string, label = ""): void {
  pen.fillStyle = color;
  pen.beginPath();
  pen.arc(x * CELL, z * CELL, radius * CELL, 0, 2 * Math.PI);
  pen.fill();
  pen.fillText(label, x * CELL, (z - radius) * CELL - 6);
}
