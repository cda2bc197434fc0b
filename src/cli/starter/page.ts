// page.ts: the room from above, in a browser
import { join } from "edgeroom/client";
import { game, move } from "./game.ts";

const CELL = 20;
const canvas = document.getElementsByTagName("canvas")[0];
const output = document.getElementsByTagName("output")[0];
const context = canvas.getContext("2d");

function report(error: Error): void {
  output.value = error.message;
}

const query = new URLSearchParams(location.search);
const url = `${location.origin}/rooms/${encodeURIComponent(query.get("room") ?? "lobby")}`;
const room = await join(game, url, { name: query.get("name") ?? "Guest", move }).catch((error) => {
  report(error);
  throw error;
});
output.value = room.status;
room.on("status", (status, error) => {
  output.value = error?.message ?? status;
});
room.onEvent("rewarded", ({ gold }) => {
  output.value = `+${gold} gold`;
});

const pressed = new Set<string>();
function steer(): void {
  const down = (...keys: string[]) => Number(keys.some((key) => pressed.has(key)));
  room.setInput({
    dx: down("KeyD", "ArrowRight") - down("KeyA", "ArrowLeft"),
    dz: down("KeyS", "ArrowDown") - down("KeyW", "ArrowUp"),
  });
}
addEventListener("keydown", (event) => {
  if (/^(Arrow|Space)/.test(event.code)) event.preventDefault();
  const coin = room.first("coin");
  if (event.code === "Space" && !event.repeat && coin) room.call("take", { coin }).catch(report);
  pressed.add(event.code);
  steer();
});
addEventListener("keyup", (event) => {
  pressed.delete(event.code);
  steer();
});
addEventListener("blur", () => {
  pressed.clear();
  steer();
});
canvas.addEventListener("click", (event) => {
  const scale = canvas.width / canvas.clientWidth;
  const x = Math.floor((event.offsetX * scale - canvas.width / 2) / CELL);
  const z = Math.floor((event.offsetY * scale - canvas.height / 2) / CELL);
  room.call("build", { x, y: 0, z }).catch(report);
});

function drawDisc(pen: CanvasRenderingContext2D, at: { x: number; z: number }, color: string, label: string): void {
  pen.fillStyle = color;
  pen.beginPath();
  pen.arc(at.x * CELL, at.z * CELL, CELL / 2, 0, 2 * Math.PI);
  pen.fill();
  pen.fillText(label, at.x * CELL, (at.z - 0.75) * CELL);
}

function draw(pen: CanvasRenderingContext2D): void {
  const [columns, rows] = [canvas.width / CELL / 2, canvas.height / CELL / 2];
  pen.reset();
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.textAlign = "center";
  for (let x = -columns; x < columns; x++) {
    for (let z = -rows; z < rows; z++) {
      const material = room.world.get(x, 0, z);
      if (!material?.solid) continue;
      pen.fillStyle = material.color;
      pen.fillRect(x * CELL, z * CELL, CELL, CELL);
    }
  }
  for (const coin of room.all("coin")) drawDisc(pen, coin, "#f2c744", `${coin.value}`);
  for (const hero of room.all("hero")) {
    // Only its owner is sent a hero's gold.
    const label = hero.gold === undefined ? hero.name : `${hero.name}: ${hero.gold} gold`;
    drawDisc(pen, room.pose(hero), hero === room.avatar ? "#5ec8f2" : "#f28a5e", label);
  }
  requestAnimationFrame(() => draw(pen));
}
if (context) draw(context);
