import { decodeWire2Frame, PieceJoiner } from "../protocol/wire-2/frames.ts";

/** Returns a function that is shown one socket's messages, and gives each frame's bytes once they are all there. */
export function wholeFrames(): (message: Uint8Array) => Uint8Array | undefined {
  const joiner = new PieceJoiner();
  return (message) => {
    try {
      const decoded = decodeWire2Frame(message);
      return decoded.kind === "piece" ? joiner.add(decoded) : message;
    } catch {
      // A test has damaged it on purpose.
      return message;
    }
  };
}
