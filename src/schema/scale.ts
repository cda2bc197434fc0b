import type { Spec } from "./spec.ts";

const TURN = 2 * Math.PI;

/**
 * How a field that fits in one number is kept (`toNumber`), and rounded to the integer that the wire carries (`round`).
 * One class serves every such kind, so that the loops over columns see a single shape.
 */
export class Scale {
  /** False for a float, which the wire carries whole. */
  readonly integral: boolean;
  /** Whether the wire loses precision, as it does for a fixed and an angle. */
  readonly lossy: boolean;
  /** Whether values between two others make sense, so that a client may interpolate. */
  readonly continuous: boolean;
  /** Whether every rounded value fits in 32 bits. */
  readonly narrow: boolean;
  /** What each number stands for, in a bool or an enum. */
  readonly labels: readonly unknown[] | undefined;
  // Starting as numbers keeps these unboxed, and they are read for every change to every entity.
  readonly min: number = 0.5;
  readonly max: number = 0.5;
  /** 0 unless it is `lossy`. */
  private readonly stepsPerUnit: number = 0.5;
  /** The high bits that an angle's integer does not use. 0 for the other kinds. */
  private readonly spareBits: number = 0;

  constructor(spec: Spec) {
    const { kind } = spec;
    const ranged = kind === "int" || kind === "fixed";
    this.integral = kind !== "float";
    this.lossy = kind === "fixed" || kind === "angle";
    this.continuous = this.lossy || kind === "float";
    this.labels = kind === "enum" ? spec.values : kind === "bool" || kind === "trigger" ? [false, true] : undefined;
    this.min = ranged ? spec.min : -Number.MAX_VALUE;
    this.max = ranged ? spec.max : Number.MAX_VALUE;
    this.stepsPerUnit = kind === "fixed" ? 1 / spec.step : kind === "angle" ? 2 ** spec.bits / TURN : 0;
    this.spareBits = kind === "angle" ? 32 - spec.bits : 0;
    const bounded = ranged && this.round(this.min) > -(2 ** 31) && this.round(this.max) < 2 ** 31;
    this.narrow = bounded || this.spareBits > 0 || this.labels !== undefined;
  }

  /** The least difference that the wire can show. 0 unless it is `lossy`. */
  get precision(): number {
    return this.lossy ? 1 / this.stepsPerUnit : 0;
  }

  toNumber(value: unknown): number {
    return this.labels ? this.labels.indexOf(value) : Number(value);
  }

  fromNumber(number: number): unknown {
    return this.labels ? this.labels[number] : number;
  }

  round(exact: number): number {
    // Not Math.round, which branches and can give -0.
    return this.stepsPerUnit > 0 ? this.wrap(Math.floor(exact * this.stepsPerUnit + 0.5)) : exact;
  }

  /** Takes an angle's integer, or a difference of two, the short way round. Other kinds pass through. */
  wrap(rounded: number): number {
    return this.spareBits === 0 ? rounded : (rounded << this.spareBits) >> this.spareBits;
  }

  /** The number that a rounded one stands for. It may lie between two integers, as it does while interpolating. */
  unround(rounded: number): number {
    if (this.stepsPerUnit === 0) return rounded;
    const number = rounded / this.stepsPerUnit;
    if (number >= this.min && number <= this.max) return number;
    return Math.min(Math.max(number, this.min), this.max);
  }

  /** The short way round for an exact angle or a difference of two. Other kinds pass through. */
  shortWay(exact: number): number {
    return this.spareBits === 0 ? exact : exact - TURN * Math.round(exact / TURN);
  }
}

const FITS_ONE_NUMBER: Record<Spec["kind"], boolean> = {
  bool: true,
  trigger: true,
  int: true,
  fixed: true,
  float: true,
  angle: true,
  enum: true,
  string: false,
  bytes: false,
  uuid: false,
  ref: false,
  list: false,
  map: false,
  struct: false,
  optional: false,
};
const scales = new WeakMap<Spec, Scale>();

/** The scale of a field, or undefined when its value does not fit in one number. */
export function scaleOf(spec: Spec): Scale | undefined {
  return FITS_ONE_NUMBER[spec.kind] ? scaleOfNumber(spec) : undefined;
}

/** The scale of a field whose value is known to fit in one number. */
export function scaleOfNumber(spec: Spec): Scale {
  let scale = scales.get(spec);
  if (!scale) {
    scale = new Scale(spec);
    scales.set(spec, scale);
  }
  return scale;
}
