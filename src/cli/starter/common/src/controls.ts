// controls.ts: from keys and fingers to input and commands
import type { ClientRoom } from "edgeroom/client";
import { distance, type game } from "./game.ts";

type Room = ClientRoom<typeof game>;

export async function takeCoin(room: Room): Promise<void> {
  const hero = room.avatar;
  const coin = hero && room.all("coin").sort((a, b) => distance(hero, a) - distance(hero, b))[0];
  if (!coin) throw new Error("There is no coin in sight.");
  await room.call("take", { coin });
}

export async function layStone(room: Room): Promise<void> {
  if (!room.avatar) return;
  const { x, z } = room.pose(room.avatar);
  await room.call("build", { x: Math.floor(x), y: 0, z: Math.floor(z) });
}

/** Listens until `signal` aborts. `onError` is given what the room has refused. */
export function control(canvas: HTMLElement, room: Room, onError: (error: Error) => void, signal?: AbortSignal): void {
  const held = new Set<string>();
  const isHeld = (...codes: string[]) => Number(codes.some((code) => held.has(code)));

  function steerByKeys(): void {
    room.setInput({
      dx: isHeld("KeyD", "ArrowRight") - isHeld("KeyA", "ArrowLeft"),
      dz: isHeld("KeyS", "ArrowDown") - isHeld("KeyW", "ArrowUp"),
    });
  }

  function press({ code, repeat }: KeyboardEvent): void {
    if (repeat) return;
    if (code === "KeyE") takeCoin(room).catch(onError);
    if (code === "KeyB") layStone(room).catch(onError);
    held.add(code);
    steerByKeys();
  }

  function release(event: Event): void {
    if (event instanceof KeyboardEvent) held.delete(event.code);
    if (event.type === "blur") held.clear();
    steerByKeys();
  }

  /** The hero is in the middle of the canvas, and walks towards a pointer that is down. */
  function steerByPointer({ buttons, offsetX, offsetY, pointerId }: PointerEvent): void {
    if (buttons !== 1) return;
    canvas.setPointerCapture(pointerId);
    const [dx, dz] = [offsetX - canvas.clientWidth / 2, offsetY - canvas.clientHeight / 2];
    const fullSpeedAt = Math.max(40, Math.hypot(dx, dz));
    room.setInput({ dx: dx / fullSpeedAt, dz: dz / fullSpeedAt });
  }

  addEventListener("keydown", press, { signal });
  addEventListener("keyup", release, { signal });
  addEventListener("blur", release, { signal });
  canvas.addEventListener("pointerdown", steerByPointer, { signal });
  canvas.addEventListener("pointermove", steerByPointer, { signal });
  canvas.addEventListener("pointerup", release, { signal });
  canvas.addEventListener("pointercancel", release, { signal });
}
