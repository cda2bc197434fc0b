// A client may say that a forward leads to no seat. To take its word would let it play in two rooms at once, so the
// room that holds the forward asks along the player's trail itself (XR3).
import * as v from "valibot";
import { MOST_HOPS } from "../../protocol/frames.ts";
import { countShape } from "../../storage/shapes.ts";
import type { CallDepth } from "../core/call-depth.ts";
import type { Platform } from "../core/platform.ts";

export const inquiryShape = v.object({ from: v.string(), depth: countShape, about: v.string() });

/** `unsure` is worth asking again. */
const verdictShape = v.picklist(["seated", "gone", "unsure"]);
const whereaboutsShape = v.union([verdictShape, v.object({ onward: v.string() })]);
export type Whereabouts = v.InferOutput<typeof whereaboutsShape>;

/** What is at the end of the trail that starts at `first`. */
export async function searchSeat(
  platform: Pick<Platform, "name" | "post">,
  depth: CallDepth,
  playerId: string,
  first: string,
): Promise<v.InferOutput<typeof verdictShape>> {
  const asked = new Set<string>();
  for (let room = first; !asked.has(room) && asked.size < MOST_HOPS && depth.allowsCall; ) {
    asked.add(room);
    const inquiry = { from: platform.name, depth: depth.take(), about: playerId };
    // An honest client has just had its answer from that room, so it will not be out of reach for long.
    const reply = v.safeParse(whereaboutsShape, await platform.post?.(room, inquiry).catch(() => "unsure"));
    if (!reply.success) break;
    if (typeof reply.output === "string") return reply.output;
    room = reply.output.onward;
  }
  return "unsure";
}
