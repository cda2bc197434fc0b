// The material of each layer of the terrain: three's own lighting, shadows and fog, around a few lines of our GLSL.
import { DoubleSide, MeshLambertMaterial, type MeshLambertMaterialParameters } from "three";
import type { DrawLayer } from "./looks.ts";
import { createPatternTexture } from "./patterns.ts";

const VARYINGS = "varying vec3 vPlace; varying vec3 vFacing; flat varying float vPattern;";

const FUNCTIONS = /* glsl */ `
  uniform highp sampler2DArray patterns;
  uniform float seconds;

  float speckle(vec2 at) {
    vec3 mixed = fract(at.xyx * 0.1031);
    mixed += dot(mixed, mixed.yzx + 33.33);
    return fract((mixed.x + mixed.y) * mixed.z);
  }
  float clouds(vec2 at) {
    vec2 cell = floor(at), part = smoothstep(0.0, 1.0, fract(at)), next = vec2(1.0, 0.0);
    return mix(
      mix(speckle(cell), speckle(cell + next), part.x),
      mix(speckle(cell + next.yx), speckle(cell + next.xx), part.x),
      part.y);
  }
  vec2 onFace() {
    return abs(vFacing.y) > 0.5 ? vPlace.xz : abs(vFacing.x) > 0.5 ? vPlace.zy : vPlace.xy;
  }
  float patterned() {
    return texture(patterns, vec3(onFace(), vPattern)).r;
  }
  float swirl(float scale, float speed) {
    vec2 at = floor(onFace() * 8.0) / 8.0 * scale;
    return 0.5 * (clouds(at + seconds * speed) + clouds(at * 1.7 - seconds * speed * vec2(1.0, 0.4)));
  }`;

const SOLID = /* glsl */ `
  vec3 cell = floor(vPlace - vFacing * 0.01);
  float sunny = clouds(cell.xz / 7.0 + cell.y * 0.6) - 0.5;
  diffuseColor.rgb *= vColor.rgb * vColor.a * patterned() * (0.96 + 0.08 * speckle(cell.xz + cell.y * 17.0));
  diffuseColor.rgb *= 1.0 + sunny * vec3(0.7, 0.25, 0.0) * max(0.0, vColor.g - vColor.r) * 3.0;`;

const GLASS = /* glsl */ `
  diffuseColor = vec4(vColor.rgb, patterned());
  totalEmissiveRadiance = vColor.rgb * 0.2;`;

const WATER = /* glsl */ `
  float ripple = swirl(0.9, 0.3);
  float shore = 1.0 - vColor.a;
  float foam = step(0.33, shore + ripple * 0.22) * 0.45 + step(0.7, ripple) * 0.14;
  float grazing = pow(1.0 - abs(dot(normalize(cameraPosition - vPlace), vFacing)), 5.0);
  vec3 water = mix(vColor.rgb * (0.8 + 0.4 * ripple), vec3(0.5, 0.78, 0.95), grazing * 0.4);
  diffuseColor = vec4(mix(water, vec3(1.0), foam), 0.7 + 0.2 * grazing + 0.2 * foam);`;

const LAVA = /* glsl */ `
  diffuseColor.rgb = vec3(0.0);
  totalEmissiveRadiance = mix(vColor.rgb * 0.8, vec3(1.0, 0.65, 0.06), smoothstep(0.4, 0.8, swirl(1.3, 0.15)));`;

const patterns = { value: createPatternTexture() };

/** `seconds` is the clock that moves the water and the lava. */
export function createSurfaces(seconds: { value: number }): Record<DrawLayer, MeshLambertMaterial> {
  const surface = (paint: string, parameters: MeshLambertMaterialParameters = {}) => {
    const material = new MeshLambertMaterial({ vertexColors: true, ...parameters });
    material.customProgramCacheKey = () => paint;
    material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, { patterns, seconds });
      shader.vertexShader = `attribute float pattern; ${VARYINGS}\n${shader.vertexShader}`.replace(
        "#include <begin_vertex>",
        "$&\nvPlace = (modelMatrix * vec4(position, 1.0)).xyz; vFacing = normal; vPattern = pattern;",
      );
      shader.fragmentShader = `${VARYINGS}${FUNCTIONS}\n${shader.fragmentShader}`.replace(
        "#include <color_fragment>",
        paint,
      );
    };
    return material;
  };
  const clear = { transparent: true, depthWrite: false, side: DoubleSide, forceSinglePass: true };
  return { solid: surface(SOLID), glass: surface(GLASS, clear), water: surface(WATER, clear), lava: surface(LAVA) };
}
