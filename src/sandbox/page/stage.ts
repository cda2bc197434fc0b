// The renderer, the camera, the light and the air.
import {
  Color,
  DirectionalLight,
  Fog,
  HemisphereLight,
  MathUtils,
  type Object3D,
  PerspectiveCamera,
  Scene,
  ShaderChunk,
  Vector3,
  WebGLRenderer,
} from "three";
import { VIEW_RADIUS } from "../space.ts";
import { type Lighting, SKY_RADIUS, Sky, TO_SUN } from "./sky.ts";

/** `?lite` in the address is for a device with no graphics card: no shadows, smoothing or sky, and a short view. */
const LITE = new URLSearchParams(location.search).has("lite");
const SIGHT = LITE ? 36 : VIEW_RADIUS;
const DEEP_WATER = new Color("#1b7fae");
const SHADOW_RADIUS = 72;
const SHADOW_TEXELS = 2048;
const SHADOW_REDRAW_SECONDS = 0.15;
const SLOW_FRAME_SECONDS = 1 / 40;

// Chunks end at a distance, not at a depth. With three's own fog their edge would show at the sides of the screen.
ShaderChunk.fog_vertex = "#ifdef USE_FOG\nvFogDepth = length(mvPosition.xyz);\n#endif";

function createSun(): DirectionalLight {
  const sun = new DirectionalLight(undefined, 2.3);
  const [near, far] = [-SHADOW_RADIUS, SHADOW_RADIUS];
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
  Object.assign(sun.shadow, { normalBias: 0.06, autoUpdate: false, needsUpdate: true });
  Object.assign(sun.shadow.camera, { left: near, right: far, bottom: near, top: far, near: -120, far: 120 });
  return sun;
}

export class Stage {
  readonly #scene = new Scene();
  readonly camera = new PerspectiveCamera(65, 1, 0.1, LITE ? SIGHT : SKY_RADIUS);
  readonly #renderer: WebGLRenderer;
  readonly #sky = new Sky();
  readonly #sun = createSun();
  readonly #fog = new Fog(this.#sky.horizon);
  readonly #ambience = new HemisphereLight(undefined, undefined, 1.85);
  #things: Object3D | undefined;
  #lighting: Lighting | undefined;
  #drawnAt = 0;
  #shadowsStale = true;
  #shadowsDrawnAt = 0;
  #slowFrames = 0;

  /** Throws when the browser has no WebGL 2. */
  constructor(canvas: HTMLCanvasElement) {
    this.#renderer = new WebGLRenderer({ canvas, antialias: !LITE, powerPreference: "high-performance" });
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.#renderer.shadowMap.enabled = !LITE;
    this.camera.rotation.order = "YXZ";
    this.#scene.fog = this.#fog;
    this.#scene.background = this.#fog.color;
    this.#scene.add(this.#sky.group, this.#sun, this.#sun.target, this.#ambience);
    canvas.addEventListener("webglcontextrestored", () => this.invalidateShadows());
    addEventListener("resize", () => this.#fit());
    this.#fit();
  }

  /** Puts these things on the stage in this light, in place of those that were there. */
  show(things: Object3D, lighting: Lighting): void {
    if (things === this.#things && lighting === this.#lighting) return;
    this.#things?.removeFromParent();
    this.#scene.add(things);
    this.#things = things;
    this.#lighting = lighting;
    this.invalidateShadows();
    this.#sky.paint(lighting);
    this.#sun.color.set(lighting.sun);
    this.#ambience.color.set(lighting.above);
    this.#ambience.groundColor.set(lighting.below);
  }

  /** Only the land casts shadows, so they are drawn when it changes and not in every frame. */
  invalidateShadows(): void {
    this.#shadowsStale = true;
  }

  draw(seconds: number, underwater: boolean): void {
    this.#keepUp(seconds - this.#drawnAt);
    this.#drawnAt = seconds;
    this.#sky.group.rotation.y = seconds * 0.003;
    this.#sky.group.visible = !underwater && !LITE;
    this.#fog.color.copy(underwater ? DEEP_WATER : this.#sky.horizon);
    this.#fog.near = underwater ? -6 : SIGHT * 0.46;
    this.#fog.far = underwater ? 20 : SIGHT;
    this.#placeShadows(seconds);
    this.#renderer.render(this.#scene, this.camera);
  }

  #fit(): void {
    this.camera.aspect = innerWidth / innerHeight;
    // An upright phone gets a taller field of view, or it would show only a sliver from side to side.
    this.camera.fov = MathUtils.clamp(65 / this.camera.aspect ** 0.6, 62, 98);
    this.camera.updateProjectionMatrix();
    this.#renderer.setSize(innerWidth, innerHeight, false);
  }

  /** On a dense screen that keeps missing frames, trades sharpness for speed. */
  #keepUp(frameSeconds: number): void {
    this.#slowFrames = Math.max(0, this.#slowFrames + (frameSeconds > SLOW_FRAME_SECONDS ? 1 : -1));
    const ratio = this.#renderer.getPixelRatio();
    if (this.#slowFrames < 90 || ratio <= 1) return;
    this.#slowFrames = 0;
    this.#renderer.setPixelRatio(Math.max(1, ratio - 0.5));
  }

  #placeShadows(seconds: number): void {
    const { position, target, shadow } = this.#sun;
    if (target.position.distanceTo(this.camera.position) > 10) this.#shadowsStale = true;
    if (!this.#shadowsStale || seconds - this.#shadowsDrawnAt < SHADOW_REDRAW_SECONDS) return;
    // Moving by whole texels, as the sun sees them, keeps the shadows' edges from crawling.
    const texel = (2 * SHADOW_RADIUS) / SHADOW_TEXELS;
    const across = new Vector3(0, 1, 0).cross(TO_SUN).normalize();
    target.position.copy(this.camera.position);
    for (const axis of [across, TO_SUN.clone().cross(across)]) {
      target.position.addScaledVector(axis, -(target.position.dot(axis) % texel));
    }
    position.copy(target.position).add(TO_SUN);
    shadow.needsUpdate = true;
    this.#shadowsStale = false;
    this.#shadowsDrawnAt = seconds;
  }
}
