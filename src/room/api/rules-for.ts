import { isValues, trusted } from "../../base/data.ts";
import { RoomError, show } from "../../base/errors.ts";
import { demand } from "../../schema/fields.ts";
import { defineGame } from "../../schema/game.ts";
import { defineRoom, type Rules } from "./define-room.ts";

/** Picks a room's rules by its name. Undefined means that there is no such room. */
export type RulesFor = (roomName: string) => Rules | undefined;

/** What an object runs under when the Worker has no rules for its name. It never opens a room. */
export const NO_RULES: Rules = defineRoom(defineGame({ name: "none", entities: {} }), {});

function isRules(value: unknown): value is Rules {
  return isValues(value) && isValues(value.$) && isValues(value.game);
}

/** The same rules for every name, or a game's own function, whose answers are checked. */
export function checkRulesFor(given: unknown, caller: string): RulesFor {
  if (isRules(given)) return () => given;
  demand(
    typeof given === "function",
    `${caller} needs rules from defineRoom, or a function that gives them, not ${show(given)}.`,
  );
  let game: string | undefined;
  return (roomName) => {
    const rules: unknown = trusted<RulesFor>(given)(roomName);
    if (rules === undefined) return undefined;
    if (isRules(rules)) game ??= rules.game.name;
    if (isRules(rules) && rules.game.name === game) return rules;
    const found = isRules(rules) ? `rules of the game ${show(rules.game.name)}` : show(rules);
    const problem = `For ${show(roomName)}, the function given to ${caller} gives ${found}.`;
    throw new RoomError("misconfigured", `${problem} It has to give rules of one game, or undefined.`);
  };
}
