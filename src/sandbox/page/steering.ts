// Turns the controls into the game's input.
import type { JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";

// Every change of input costs a message, so a twitch of the mouse is rounded away. The camera uses the exact angle.
const YAW_STEP = Math.PI / 16;
const HEADING_STEP = 1 / 32;

const round = (value: number, step: number) => Math.round(value / step) * step;

export function steer(room: JoinedRoom, controls: Controls): void {
  if (room.status === "closed") return;
  if (controls.isLent) {
    room.setInput({ dx: 0, dz: 0, rise: false });
    return;
  }
  const { dx, dz } = controls.heading;
  room.setInput({
    dx: round(dx, HEADING_STEP),
    dz: round(dz, HEADING_STEP),
    yaw: round(controls.yaw, YAW_STEP),
    rise: controls.down.has("jump"),
  });
}
