// Keyboard, mouse and touch, reduced to where the player looks, where they steer and which buttons they hold.
import { MathUtils } from "three";
import { find, leaveField } from "./dom.ts";

const KEYS: Record<string, string> = {
  KeyW: "forward",
  KeyS: "back",
  KeyA: "left",
  KeyD: "right",
  ArrowUp: "lookUp",
  ArrowDown: "lookDown",
  ArrowLeft: "lookLeft",
  ArrowRight: "lookRight",
  Space: "jump",
  KeyQ: "dig",
  KeyR: "build",
  KeyF: "shoot",
  KeyG: "throw",
  KeyE: "use",
  KeyH: "goHome",
  KeyL: "leaderboard",
  KeyN: "network",
  KeyO: "openReplay",
  KeyT: "chat",
  Enter: "chat",
};
const MOUSE_BUTTONS = ["dig", "shoot", "build"];
const RADIANS_PER_PIXEL = { locked: 0.0024, dragged: 0.005 };
const RADIANS_PER_SECOND = 1.8;
const STICK_RADIUS = 44;
const RESTING_PITCH = -0.08;

/** Whether a key is meant for a control of the page, and not for the game. */
export function isForPage({ target, code, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const isPressable = target instanceof HTMLButtonElement || target instanceof HTMLAnchorElement;
  const pressesButton = isPressable && (code === "Enter" || code === "Space");
  const adjustsInput = target instanceof HTMLInputElement && (target.type !== "range" || code.startsWith("Arrow"));
  return ctrlKey || metaKey || altKey || pressesButton || adjustsInput || target instanceof HTMLSelectElement;
}

export class Controls {
  yaw = 0;
  pitch = RESTING_PITCH;
  readonly down = new Set<string>();
  /** Called when steering may have changed, so that input need not wait for the next frame. */
  onSteer = () => {};
  readonly #pressHandlers = new Map<string, () => void>();
  #borrowedHandlers: Record<string, () => void> | undefined;
  readonly #stick = { x: 0, y: 0 };

  constructor(canvas: HTMLElement) {
    this.#listenToKeys();
    this.#listenToMouse(canvas);
    this.#listenToDrags(canvas);
    this.#listenToStick(find("stick"));
    this.#listenToButtons();
  }

  onPress(button: string, handler: () => void): void {
    this.#pressHandlers.set(button, handler);
  }

  /** While they are lent, the controls neither act in the game nor capture the mouse. */
  get isLent(): boolean {
    return this.#borrowedHandlers !== undefined;
  }

  /** Takes the controls from the game, and gives the function that returns them, looking where they looked. */
  lend(pressHandlers: Record<string, () => void>): () => void {
    const { yaw, pitch } = this;
    this.#borrowedHandlers = pressHandlers;
    this.#release(...this.down);
    document.exitPointerLock?.();
    return () => {
      this.#borrowedHandlers = undefined;
      Object.assign(this, { yaw, pitch });
    };
  }

  faceNorth(): void {
    this.yaw = 0;
    this.pitch = RESTING_PITCH;
  }

  /** The direction to walk in, in the world's axes and no longer than 1. */
  get heading(): { dx: number; dz: number } {
    const right = this.#axis("right", "left") + this.#stick.x;
    const back = this.#axis("back", "forward") + this.#stick.y;
    const scale = 1 / Math.max(1, Math.hypot(right, back));
    const [sin, cos] = [Math.sin(this.yaw) * scale, Math.cos(this.yaw) * scale];
    return { dx: right * cos + back * sin, dz: back * cos - right * sin };
  }

  update(dt: number): void {
    this.#turn(this.#axis("lookRight", "lookLeft"), this.#axis("lookDown", "lookUp"), RADIANS_PER_SECOND * dt);
  }

  #axis(positive: string, negative: string): number {
    return Number(this.down.has(positive)) - Number(this.down.has(negative));
  }

  #turn(right: number, down: number, radians: number): void {
    this.yaw = MathUtils.euclideanModulo(this.yaw - right * radians, 2 * Math.PI);
    this.pitch = MathUtils.clamp(this.pitch - down * radians, -1.55, 1.55);
  }

  #press(button: string): void {
    if (this.down.has(button)) return;
    this.down.add(button);
    this.#act(button);
    this.onSteer();
  }

  #act(button: string): void {
    const handler = this.#borrowedHandlers ? this.#borrowedHandlers[button] : this.#pressHandlers.get(button);
    handler?.();
  }

  #release(...buttons: string[]): void {
    for (const button of buttons) this.down.delete(button);
    this.onSteer();
  }

  #listenToKeys(): void {
    addEventListener("keydown", (event) => {
      if (this.#wouldStray(event)) event.preventDefault();
      if (event.code === "Escape" && !event.isComposing) leaveField();
      if (!KEYS[event.code] || isForPage(event)) return;
      event.preventDefault();
      if (!event.repeat) this.#press(KEYS[event.code]);
    });
    addEventListener("keyup", (event) => this.#release(KEYS[event.code]));
    addEventListener("blur", () => this.#release(...this.down));
  }

  /** A key that is held for the game repeats into a box that takes the focus, and Tab would give it the focus unseen. */
  #wouldStray({ code, repeat }: KeyboardEvent): boolean {
    return code === "Tab" ? document.pointerLockElement !== null : repeat && this.down.has(KEYS[code]);
  }

  #listenToMouse(canvas: HTMLElement): void {
    const capture = () => {
      // A browser may refuse the lock, just after Escape for one. Dragging still looks around.
      if (!this.isLent && !document.pointerLockElement) canvas.requestPointerLock()?.catch(() => {});
    };
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerup", ({ pointerType }) => pointerType === "mouse" && capture());
    find("help").addEventListener("click", capture);
    canvas.addEventListener("mousedown", ({ button }) => {
      if (document.pointerLockElement) this.#press(MOUSE_BUTTONS[button]);
    });
    addEventListener("mouseup", ({ button }) => this.#release(MOUSE_BUTTONS[button]));
    addEventListener("mousemove", ({ movementX, movementY }) => {
      if (document.pointerLockElement) this.#turn(movementX, movementY, RADIANS_PER_PIXEL.locked);
    });
    document.addEventListener("pointerlockchange", () => {
      document.body.classList.toggle("aiming", document.pointerLockElement !== null);
      // The Escape that frees the mouse sends no keydown.
      if (!document.pointerLockElement) leaveField();
    });
  }

  #listenToDrags(canvas: HTMLElement): void {
    let last: PointerEvent | undefined;
    canvas.addEventListener("pointerdown", (event) => {
      last = event;
      leaveField();
      document.body.classList.toggle("touch", event.pointerType !== "mouse");
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.pointerId !== last?.pointerId || event.buttons === 0 || document.pointerLockElement) return;
      this.#turn(event.clientX - last.clientX, event.clientY - last.clientY, RADIANS_PER_PIXEL.dragged);
      last = event;
    });
  }

  #listenToStick(stick: HTMLElement): void {
    const lean = (x: number, y: number) => {
      const scale = 1 / Math.max(STICK_RADIUS, Math.hypot(x, y));
      Object.assign(this.#stick, { x: x * scale, y: y * scale });
      stick.style.setProperty("--lean", `${this.#stick.x * STICK_RADIUS}px ${this.#stick.y * STICK_RADIUS}px`);
      this.onSteer();
    };
    const follow = ({ pointerId, clientX, clientY }: PointerEvent) => {
      const { x, y, width, height } = stick.getBoundingClientRect();
      if (stick.hasPointerCapture(pointerId)) lean(clientX - x - width / 2, clientY - y - height / 2);
    };
    stick.addEventListener("pointerdown", (event) => {
      stick.setPointerCapture(event.pointerId);
      follow(event);
    });
    stick.addEventListener("pointermove", follow);
    stick.addEventListener("lostpointercapture", () => lean(0, 0));
  }

  /** `data-hold` buttons act like keys. `data-click` ones wait for the click, which a phone needs to open its keyboard. */
  #listenToButtons(): void {
    for (const element of document.querySelectorAll("button")) {
      const { hold, click } = element.dataset;
      if (click) element.addEventListener("click", () => this.#act(click));
      if (!hold) continue;
      element.addEventListener("pointerdown", () => this.#press(hold));
      element.addEventListener("contextmenu", (event) => event.preventDefault());
      for (const end of ["pointerup", "pointerleave"]) element.addEventListener(end, () => this.#release(hold));
    }
    // A clicked button would keep the focus, and the next jump would press it again.
    addEventListener("click", ({ detail }) => {
      if (detail > 0 && document.activeElement instanceof HTMLButtonElement) document.activeElement.blur();
    });
  }
}
