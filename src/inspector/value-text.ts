// Values of the admin API as people read them. Players write the strings and the keys, so none may pass for another.

const PLAIN_KEY = /^[\w$-]+$/;
/** What JSON leaves as it is, though it cannot be seen or turns the text after it around. */
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\u00ad\u200b\u2028\u2029\u2060\ufeff]/gu;

function quoted(text: string): string {
  return JSON.stringify(text).replace(UNSEEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The key of a map or a row, in quotes unless it is one plain word. */
export function textOfKey(key: string): string {
  return PLAIN_KEY.test(key) ? key : quoted(key);
}

export function textOfValue(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "number") return String(Number(value.toFixed(3)));
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(textOfValue).join(", ")}]`;
  if (value instanceof Uint8Array) return textOfValue([...value]);
  const entries = (value instanceof Map ? [...value] : Object.entries(value)).map(
    ([key, item]) => `${textOfKey(key)}: ${textOfValue(item)}`,
  );
  return `{${entries.join(", ")}}`;
}

export function textOfWait(ms: number): string {
  const [seconds, minutes, hours, days] = [1, 60, 3600, 86_400].map((unit) => Math.floor(ms / 1000 / unit));
  if (days > 0) return `${days} d ${hours % 24} h`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

/** In the operator's own time zone, as 2026-03-01 18:02:11.350. */
export function textOfTime(atMs: number): string {
  const localMs = atMs - new Date(atMs).getTimezoneOffset() * 60_000;
  return new Date(localMs).toISOString().replace("T", " ").replace("Z", "");
}

export function textOfCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
