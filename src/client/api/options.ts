import { trusted } from "../../base/data.ts";
import { demandKeys } from "../../schema/fields.ts";
import { demandGame } from "../../schema/game.ts";
import type { Game } from "../../schema/infer.ts";
import { checkFunctions, checkMotion } from "../../schema/prediction.ts";
import { checkSomeFields, invalidValue } from "../../schema/values.ts";
import type { JoinOptions } from "./types.ts";

const OPTIONS = ["name", "token", "guestKey", "args", "settings", "move", "motion", "predict", "signal", "onProgress"];

/** Throws for a mistake in a call, before anything is asked of a server. */
export function checkJoinOptions<G extends Game>(game: G, options: JoinOptions<G>): void {
  demandGame(game, "join");
  demandKeys(trusted(options), OPTIONS, "join's third argument");
  for (const key of ["name", "guestKey"] as const) {
    if (typeof (options[key] ?? "") !== "string") throw invalidValue(key, "text", options[key]);
  }
  const { onProgress } = options;
  if (onProgress && typeof onProgress !== "function") throw invalidValue("onProgress", "a function", onProgress);
  checkMotion(game.$, options.motion ?? {});
  checkFunctions(options.predict ?? {}, game.$.schema.commands, "predict");
  checkSignal(options.signal);
  checkSomeFields(game.$.joinArgs, options.args, "args");
  checkSomeFields(game.$.settings, options.settings, "settings");
}

/** It goes by shape, since a signal from another frame is no instance of this one's class. */
export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal && typeof signal.aborted !== "boolean") {
    throw invalidValue("signal", "an AbortSignal, such as controller.signal", signal);
  }
}
