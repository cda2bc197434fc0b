// The types of what `useRoom` takes and gives. Nothing here exists at run time.
import type { RoomError } from "../base/errors.ts";
import type { ClientRoom, JoinOptions } from "../client/api/types.ts";
import type { Status } from "../client/replica/signals.ts";
import type { Tags } from "../protocol/listing.ts";
import type { Game } from "../schema/infer.ts";

export interface UseRoomOptions<G extends Game = Game> extends JoinOptions<G> {
  /** Asks for a match with these tags, as `joinOrCreate` does. The URL is then where the app is mounted. */
  match?: Tags;
}

/** How a component's join stands. Once there is a `room` it stays, also when it has closed. */
export type JoinState<G extends Game = Game> =
  | { readonly status: "idle" | "joining"; readonly room: undefined; readonly error: undefined }
  | { readonly status: "closed"; readonly room: undefined; readonly error: RoomError }
  | { readonly status: Status; readonly room: ClientRoom<G>; readonly error: RoomError | undefined };
