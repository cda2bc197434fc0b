// The sky: a dome that fades into the fog, with a sun and drifting clouds. It travels with the camera.
import { BackSide, Color, Mesh, ShaderMaterial, SphereGeometry, Vector3 } from "three";

export const HORIZON = new Color("#d3e9f5");
export const TO_SUN = new Vector3(0.62, 0.68, 0.4).normalize();

const vertexShader = /* glsl */ `
  varying vec3 vDirection;
  void main() {
    vDirection = position;
    gl_Position = (projectionMatrix * mat4(mat3(viewMatrix)) * vec4(position, 1.0)).xyww;
  }`;

const fragmentShader = /* glsl */ `
  uniform vec3 horizon, zenith, toSun;
  uniform float seconds;
  varying vec3 vDirection;

  float cloudAt(vec3 direction, float height) {
    vec2 cell = floor(direction.xz / direction.y * height + vec2(seconds * 0.04, 0.0));
    return step(1.15, sin(cell.x * 0.9 + 2.0 * sin(cell.y * 0.53)) + sin(cell.y * 1.1 + 2.3 * sin(cell.x * 0.41)));
  }

  void main() {
    vec3 direction = normalize(vDirection);
    vec3 color = mix(horizon, zenith, pow(smoothstep(0.04, 0.8, direction.y), 0.62));
    float sunward = max(0.0, dot(direction, toSun));
    color += vec3(1.0, 0.85, 0.6) * (0.3 * pow(sunward, 24.0) + smoothstep(0.9986, 0.999, sunward));
    if (direction.y > 0.1) {
      // Slices at several heights give the flat pattern sides.
      float side = 0.0;
      for (float height = 5.06; height < 5.4; height += 0.06) side = max(side, cloudAt(direction, height));
      float underside = cloudAt(direction, 5.0);
      vec3 cloud = mix(vec3(1.0), vec3(0.84, 0.9, 0.98), underside);
      color = mix(color, cloud, max(side, underside) * 0.9 * smoothstep(0.1, 0.36, direction.y));
    }
    gl_FragColor = vec4(color, 1.0);
    #include <colorspace_fragment>
  }`;

export function createSky(seconds: { value: number }): Mesh {
  const uniforms = {
    seconds,
    horizon: { value: HORIZON },
    zenith: { value: new Color("#4a9be8") },
    toSun: { value: TO_SUN },
  };
  const material = new ShaderMaterial({ uniforms, vertexShader, fragmentShader, side: BackSide, depthWrite: false });
  // Drawn after the land, so that it is shaded only where it shows.
  return Object.assign(new Mesh(new SphereGeometry(1, 16, 8), material), { frustumCulled: false, renderOrder: 1 });
}
