// The sky: a dome that fades into the fog, with a sun and slowly wheeling clouds.
import {
  BackSide,
  BoxGeometry,
  Color,
  Group,
  InstancedMesh,
  Matrix4,
  Mesh,
  MeshLambertMaterial,
  ShaderMaterial,
  SphereGeometry,
  Vector3,
} from "three";
import { speckle } from "./patterns.ts";

/** The colours of a world's air and light. */
export const DAYLIGHT = {
  horizon: "#cfe7f7",
  zenith: "#4a9be8",
  clouds: "#d5e0f0",
  sun: "#fff2d8",
  above: "#dceaff",
  below: "#cfc4ac",
};
export type Lighting = typeof DAYLIGHT;
export const DUSK: Lighting = {
  horizon: "#e8805c",
  zenith: "#2a1b52",
  clouds: "#5a2f55",
  sun: "#ffc9a0",
  above: "#cdb8ff",
  below: "#ff9a62",
};

export const TO_SUN = new Vector3(0.5, 0.68, 0.56).normalize();
export const SKY_RADIUS = 600;

const CLOUDS = 60;
const PUFFS_PER_CLOUD = 4;

const vertexShader = /* glsl */ `
  varying vec3 vDirection;
  void main() {
    vDirection = position;
    gl_Position = projectionMatrix * mat4(mat3(viewMatrix)) * vec4(position, 1.0);
  }`;

const fragmentShader = /* glsl */ `
  uniform vec3 horizon, zenith, toSun;
  varying vec3 vDirection;
  void main() {
    vec3 direction = normalize(vDirection);
    float sunward = max(0.0, dot(direction, toSun));
    vec3 sun = vec3(1.0, 0.85, 0.6) * (0.3 * pow(sunward, 24.0) + smoothstep(0.9986, 0.999, sunward));
    gl_FragColor = vec4(mix(horizon, zenith, pow(smoothstep(0.04, 0.8, direction.y), 0.62)) + sun, 1.0);
    #include <colorspace_fragment>
  }`;

function createDome(horizon: Color, zenith: Color): Mesh {
  const uniforms = { horizon: { value: horizon }, zenith: { value: zenith }, toSun: { value: TO_SUN } };
  const material = new ShaderMaterial({ uniforms, vertexShader, fragmentShader, side: BackSide, depthWrite: false });
  const dome = new Mesh(new SphereGeometry(SKY_RADIUS * 0.99, 24, 12), material);
  // Drawn after the land, so that it is shaded only where it shows.
  return Object.assign(dome, { frustumCulled: false, renderOrder: 1 });
}

function createClouds(material: MeshLambertMaterial): Mesh {
  const clouds = new InstancedMesh(new BoxGeometry(), material, CLOUDS * PUFFS_PER_CLOUD);
  const place = new Matrix4();
  for (let puff = 0; puff < clouds.count; puff++) {
    const cloud = Math.floor(puff / PUFFS_PER_CLOUD);
    const [x, z] = [1, 2].map((axis) => 760 * (speckle(cloud, axis) - 0.5) + 30 * speckle(puff, axis + 2));
    place.makeScale(14 + 22 * speckle(puff, 5), 4 + 5 * speckle(puff, 6), 12 + 14 * speckle(puff, 7));
    clouds.setMatrixAt(puff, place.setPosition(x, 100 + 30 * speckle(cloud, 8), z));
  }
  return clouds;
}

export class Sky {
  readonly horizon = new Color();
  readonly #zenith = new Color();
  readonly #vapour = new MeshLambertMaterial({ color: "#8c8c8c", fog: false });
  readonly group = new Group().add(createDome(this.horizon, this.#zenith), createClouds(this.#vapour));

  paint({ horizon, zenith, clouds }: Lighting): void {
    this.horizon.set(horizon);
    this.#zenith.set(zenith);
    this.#vapour.emissive.set(clouds);
  }
}
