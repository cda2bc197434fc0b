// The motion section: the steps of the entities that a client has up to the last tick. A step is a change to nothing but
// public fields that the wire carries as integers. The section has no ids. It goes through the entities that the client
// holds, in order of id, and gives what each step differs by from that entity's step of the tick before.
//
//   section  for each entity that has stepped: the gamma code of 1 + the places skipped, and its code. Then zeros to
//            fill the byte, and the check as a u32
//   code     for each field whose predicted difference is not 0, in order: gamma of 1 + zigzag of the error.
//            For each other field that has changed, in order: gamma of 1 + its place less the last such one's (from -1),
//            and gamma of zigzag of the difference. Then gamma of 1
//
// A field is predicted to change as it did in the section of the tick before, if it is one that `moves`. So what a
// client predicts, and with that each bit that it is sent, depends only on what it has been sent (DS2).
//
// The check covers the tick and the key of each entity that is meant. A client whose entities are not those that the room
// takes it to have finds another check, and applies nothing (RP4).
import { type BitSink, writeGamma } from "../../base/bits.ts";
import type { Scale } from "../../schema/scale.ts";
import { isPublic, type Spec } from "../../schema/spec.ts";

export const CHECK_BYTES = 4;

/** Whether a field tends to go on changing as it has. A score or a count of hit points does not. */
export function moves(field: Spec, scale: Scale | undefined): boolean {
  return isPublic(field) && !!scale?.integral && !scale.labels && (scale.lossy || field.volatile === true);
}

/** The check of a section starts as its tick. */
export function checkWith(check: number, id: number, generation: number): number {
  return (Math.imul(check ^ id, 0x2c1b3c6d) + generation) | 0;
}

export function zigzagOf(number: number): number {
  return number < 0 ? -2 * number - 1 : 2 * number;
}

export function fromZigzag(zigzag: number): number {
  return zigzag < 2 ** 30 ? (zigzag >> 1) ^ -(zigzag & 1) : zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
}

/** The end of a code that has given the fields which were predicted to change. `others` has a difference, or 0, for each field. */
export function writeOthers(sink: BitSink, others: Int32Array, first: number, fields: number): void {
  for (let field = 0, last = -1; field < fields; field++) {
    const difference = others[first + field];
    if (difference === 0) continue;
    writeGamma(sink, 1 + field - last);
    writeGamma(sink, zigzagOf(difference));
    last = field;
  }
  sink.write(1, 1);
}
