// The sandbox's page: join the room, then draw a frame whenever the browser asks.
import { MathUtils } from "three";
import { cellUnder, eyeOf } from "../space.ts";
import { setUpBag } from "./bag.ts";
import { Cast } from "./cast.ts";
import { setUpChat } from "./chat.ts";
import { connect, type JoinedRoom, showEnding } from "./connection.ts";
import { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import { Hands } from "./hands.ts";
import { setUpHeader } from "./header.ts";
import { Landscape } from "./landscape.ts";
import { setUpLeaderboard } from "./leaderboard.ts";
import { MaterialBar } from "./material-bar.ts";
import { setUpNetworkPanel } from "./network-panel.ts";
import { Prompt } from "./prompt.ts";
import { Shots } from "./shots.ts";
import { Snowballs } from "./snowballs.ts";
import { Stage } from "./stage.ts";
import { steer } from "./steering.ts";
import { setUpWorlds } from "./worlds.ts";

/** The share of each frame's time that goes to meshing while chunks are waiting. */
const MESHING_SHARE = 0.35;
const LONGEST_FRAME_SECONDS = 0.25;

function followHero(room: JoinedRoom, { camera }: Stage, controls: Controls, dt: number): void {
  if (!room.avatar) return;
  // For the player's own hero, `pose` is the prediction: it moves at once. In the boat, it is the seat as the boat is drawn.
  const { x, y, z } = eyeOf(room.pose(room.avatar));
  // A hero takes a step up in one tick, and easing the eye hides the jolt.
  const rise = y - camera.position.y;
  camera.position.set(x, rise > 0 && rise < 2 ? MathUtils.damp(camera.position.y, y, 16, dt) : y, z);
  camera.rotation.set(controls.pitch, controls.yaw, 0);
  camera.updateMatrixWorld();
}

function play(room: JoinedRoom, stage: Stage): void {
  const { camera, scene } = stage;
  const controls = new Controls(find("view"));
  const landscape = new Landscape(room);
  const cast = new Cast(room);
  const shots = new Shots();
  const snowballs = new Snowballs(room, shots);
  const prompt = new Prompt(room, camera, controls);
  const bar = new MaterialBar();
  const hands = new Hands(room, camera, controls, bar, shots);
  scene.add(landscape.group, cast.group, shots.group, snowballs.group, hands.outline);
  setUpWorlds(room, stage, controls);
  setUpHeader(room, controls);
  setUpBag(room, bar);
  setUpLeaderboard(room, controls);
  setUpChat(room, controls);
  setUpNetworkPanel(room, controls);

  controls.onSteer = () => steer(room, controls);
  controls.onPress("jump", () => room.setInput({ jump: true }));
  room.on("travel", () => shots.clear());
  room.onEvent("shot", ({ by, from, to, hit }) => {
    const shooter = room.get(by);
    if (shooter && shooter !== room.avatar) shots.show(from, to, shooter.hue, hit);
  });

  let before = 0;
  requestAnimationFrame(function frame(nowMs) {
    if (room.status === "closed") return;
    requestAnimationFrame(frame);
    const seconds = nowMs / 1000;
    const dt = MathUtils.clamp(seconds - before, 0.001, LONGEST_FRAME_SECONDS);
    before = seconds;
    controls.update(dt);
    steer(room, controls);
    followHero(room, stage, controls, dt);
    cast.update(camera, seconds, dt);
    hands.update();
    prompt.update();
    snowballs.update(camera.position);
    shots.update(dt);
    if (landscape.update(camera.position, seconds, dt * 1000 * MESHING_SHARE)) stage.invalidateShadows();
    stage.draw(seconds, room.world.get(...cellUnder(camera.position))?.fluid === true);
  });

  // To try things from the browser's console, as in `sandbox.room.all("coin")`.
  Object.assign(globalThis, { sandbox: { room, controls, landscape, cast, snowballs } });
}

function createStage(): Stage | undefined {
  try {
    return new Stage(find("view", HTMLCanvasElement));
  } catch {
    showEnding("This browser cannot draw the game", "It needs WebGL 2. Turn on hardware acceleration, or try another.");
    return undefined;
  }
}

document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
find("rejoin").addEventListener("click", () => location.reload());
find("new-room", HTMLAnchorElement).href = `/rooms/${Math.random().toString(36).slice(2, 10)}`;

const stage = createStage();
const room = stage && (await connect());
if (stage && room) play(room, stage);
