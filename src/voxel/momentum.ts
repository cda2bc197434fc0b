// A body keeps one velocity between steps, so knockback is not stored apart from walking: it is whatever the velocity
// differs by from the one that the body wants. Friction takes that difference away at a constant rate. Unlike a decay
// by a factor, this ends at exactly zero, and a step of any length has a closed form in arithmetic that every engine
// rounds alike.

/** One step's motion along x, y and z. */
export class Momentum {
  /** In cells per second: at the start of the step, and after `approach` or `hold` at its end. */
  readonly velocity = new Float64Array(3);
  /** The velocity that friction leads to. */
  readonly wanted = new Float64Array(3);
  /** How far the step goes if nothing is in the way. */
  readonly travel = new Float64Array(3);

  /** Goes at the same velocity for the whole step. */
  hold(dt: number): void {
    for (let axis = 0; axis < 3; axis++) this.travel[axis] = this.velocity[axis] * dt;
  }

  /** Brings the velocity towards the wanted one in a straight line, by `friction` cells per second in each second. */
  approach(friction: number, dt: number): void {
    const { velocity, wanted, travel } = this;
    const x = velocity[0] - wanted[0];
    const y = velocity[1] - wanted[1];
    const z = velocity[2] - wanted[2];
    const difference = Math.sqrt(x * x + y * y + z * z);
    const arrives = difference <= friction * dt;
    const kept = arrives ? 0 : 1 - (friction * dt) / difference;
    const seconds = arrives && difference > 0 ? difference / friction : dt;
    for (let axis = 0; axis < 3; axis++) {
      const excess = velocity[axis] - wanted[axis];
      travel[axis] = wanted[axis] * dt + ((excess * (1 + kept)) / 2) * seconds;
      velocity[axis] = wanted[axis] + excess * kept;
    }
  }
}
