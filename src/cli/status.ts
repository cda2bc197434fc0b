import type { MailStatus } from "../protocol/inspection.ts";
import type { AdminRoom } from "./admin.ts";
import { counted, type Report, showBox, table } from "./terminal.ts";

/** Names and reasons are quoted, since they can hold what a player wrote. */
function mailRows({ letters, bytes, waiting }: MailStatus): [string, string][] {
  const routes = waiting.map(({ to, letters, waitedMs, problem }): [string, string] => {
    const why = problem === undefined ? "no answer yet" : JSON.stringify(problem);
    return ["", `${counted(letters, "letter")} to ${JSON.stringify(to)}, for ${Math.floor(waitedMs / 1000)} s: ${why}`];
  });
  return [["mail", `${counted(letters, "letter")}, ${counted(bytes, "byte")}`], ...routes];
}

export async function status(room: AdminRoom): Promise<Report> {
  const data = await room.status();
  const { mail, ...rest } = data;
  const shown = { ...rest, bounds: data.bounds ? showBox(data.bounds) : "no world" };
  const text = (value: unknown) => (typeof value === "object" ? JSON.stringify(value) : value);
  const rows = Object.entries(shown).map(([field, value]): [string, unknown] => [field, text(value)]);
  return { data, lines: table([...rows, ...(mail ? mailRows(mail) : [])]) };
}
