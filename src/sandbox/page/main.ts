// The sandbox's page: join the room, then draw a frame whenever the browser asks.
import { MathUtils } from "three";
import { eyeOf } from "../space.ts";
import { setUpBag } from "./bag.ts";
import { setUpChat } from "./chat.ts";
import { connect, type JoinedRoom, showEnding } from "./connection.ts";
import { Controls } from "./controls.ts";
import { find } from "./dom.ts";
import { Hands } from "./hands.ts";
import { setUpHeader } from "./header.ts";
import { setUpLeaderboard } from "./leaderboard.ts";
import { MaterialBar } from "./material-bar.ts";
import { setUpNetworkPanel } from "./network-panel.ts";
import { setUpPanels } from "./panels.ts";
import { Prompt } from "./prompt.ts";
import { setUpReconnecting } from "./reconnecting.ts";
import { ReplayPicker } from "./replay-picker.ts";
import { Scenery } from "./scenery.ts";
import { keepAboveKeyboard } from "./screen-keyboard.ts";
import { Stage } from "./stage.ts";
import { steer } from "./steering.ts";
import { setUpWorlds } from "./worlds.ts";

type Draw = (seconds: number, dt: number) => void;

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

/** Sets the game up, and gives the function that draws a frame of it. */
function play(room: JoinedRoom, stage: Stage, controls: Controls): Draw {
  const { camera } = stage;
  const scenery = new Scenery(room, find("tags"));
  const { landscape, cast, shots, snowballs } = scenery;
  const prompt = new Prompt(room, camera, controls);
  const bar = new MaterialBar();
  const hands = new Hands(room, camera, controls, bar, shots);
  scenery.group.add(hands.outline);
  setUpWorlds(room, scenery, controls);
  setUpHeader(room, controls);
  setUpBag(room, bar);
  setUpLeaderboard(room);
  setUpChat(room, controls);
  setUpNetworkPanel(room);
  setUpPanels(controls);
  setUpReconnecting(room);

  controls.onSteer = () => steer(room, controls);
  controls.onPress("jump", () => room.setInput({ jump: true }));
  room.on("travel", () => shots.clear());
  room.onEvent("shot", ({ by, from, to, hit }) => {
    const shooter = room.get(by);
    if (shooter && shooter !== room.avatar) shots.show(from, to, shooter.hue, hit);
  });

  // To try things from the browser's console, as in `sandbox.room.all("coin")`.
  Object.assign(globalThis, { sandbox: { room, controls, landscape, cast, snowballs } });

  return (seconds, dt) => {
    if (room.status === "closed") return;
    steer(room, controls);
    followHero(room, stage, controls, dt);
    hands.update();
    prompt.update();
    scenery.draw(stage, seconds, dt);
  };
}

/** A replay can be watched without a room too. */
function run(stage: Stage, room: JoinedRoom | undefined): void {
  const controls = new Controls(find("view"));
  const drawGame = room && play(room, stage, controls);
  const replays = new ReplayPicker(stage, controls);
  Object.assign(globalThis, { replays });

  let before = 0;
  requestAnimationFrame(function frame(nowMs) {
    requestAnimationFrame(frame);
    const seconds = nowMs / 1000;
    const dt = MathUtils.clamp(seconds - before, 0.001, LONGEST_FRAME_SECONDS);
    before = seconds;
    controls.update(dt);
    if (replays.viewer) replays.viewer.draw(seconds, dt);
    else drawGame?.(seconds, dt);
  });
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
keepAboveKeyboard();
find("rejoin").addEventListener("click", () => location.reload());
find("new-room", HTMLAnchorElement).href = `/rooms/${Math.random().toString(36).slice(2, 10)}`;

const stage = createStage();
if (stage) run(stage, await connect());
else find("curtain-replay").remove();
