// A part's rows as a Markdown table and as an SVG chart.
import type { Row } from "./measure.ts";

function figure(value: number): string {
  const rounded = Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3));
  return rounded.toLocaleString("en-US", { maximumFractionDigits: 5 });
}

function amount(value: number, unit: string): string {
  return unit === "$" ? `$${figure(value)}` : `${figure(value)}${["", "×", "%"].includes(unit) ? "" : " "}${unit}`;
}

/** How many times better ours is than another figure. Below 1 it is worse. */
function advantage({ ours, better }: Row, other: number): number {
  return better === "lower" ? other / ours : ours / other;
}

function isMet(row: Row): boolean | undefined {
  if (row.goal !== undefined) return advantage(row, row.goal) >= 1;
  return row.peer === undefined || row.target === undefined ? undefined : advantage(row, row.peer) >= row.target;
}

function aim(row: Row): string {
  if (isMet(row) === undefined) return "";
  const { goal, target = 1, better, unit } = row;
  const wanted =
    goal === undefined ? `≥ ${amount(target, "×")}` : `${better === "lower" ? "≤" : "≥"} ${amount(goal, unit)}`;
  return `${wanted}: ${isMet(row) ? "met" : "**missed**"}`;
}

export function table(rows: readonly Row[]): string {
  const columns: [string, (row: Row) => string][] = [
    ["measure", ({ name }) => name],
    ["Edgeroom", ({ ours, unit }) => amount(ours, unit)],
    ["peer", ({ peer, peerName, unit }) => (peer === undefined ? "" : `${amount(peer, unit)} (${peerName})`)],
    ["advantage", (row) => (row.peer === undefined ? "" : amount(advantage(row, row.peer), "×"))],
    ["target", aim],
  ];
  const used = columns.filter(([, cell]) => rows.some(cell));
  const lines = [
    used.map(([title]) => title),
    used.map(() => "---"),
    ...rows.map((row) => used.map(([, cell]) => cell(row))),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

const [WIDTH, BARS_X, BARS_WIDTH, BAR] = [900, 390, 270, 13];
const COLORS = { ours: "#2563eb", missed: "#dc2626", peer: "#9ca3af", text: "#111827" };

function text(x: number, y: number, content: string, anchor = "start"): string {
  const escaped = content.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x.toFixed(0)}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}

/** A pair of bars for each row, and a mark at its target. Rows with no peer share a scale with others of their unit. */
export function chart(title: string, rows: readonly Row[]): string {
  const parts = [
    text(12, 22, `${title}: Edgeroom in blue, or red where it misses the target (black mark); peers in grey`),
  ];
  let y = 40;
  for (const row of rows) {
    const { name, unit, ours, peer, peerName, target, better } = row;
    const mark = row.goal ?? (peer && target && (better === "lower" ? peer / target : peer * target));
    const alike = peer === undefined ? rows.filter((other) => other.unit === unit && other.peer === undefined) : [row];
    const most = Math.max(
      mark ?? 0,
      ...alike.flatMap((each) => [each.ours, each.peer ?? 0, each.goal ?? 0]).filter(Number.isFinite),
    );
    const widthOf = (value: number) => Math.max(1, BARS_WIDTH * Math.min(1, value / most || 0));
    const top = y;
    const bar = (value: number, color: string, label: string) => {
      const width = widthOf(value).toFixed(1);
      parts.push(`<rect x="${BARS_X}" y="${y}" width="${width}" height="${BAR - 1}" fill="${color}"/>`);
      parts.push(text(BARS_X + BARS_WIDTH + 8, y + BAR - 3, label));
      y += BAR;
    };
    parts.push(text(BARS_X - 8, y + BAR - 3, name, "end"));
    bar(ours, isMet(row) === false ? COLORS.missed : COLORS.ours, amount(ours, unit));
    if (peer !== undefined) bar(peer, COLORS.peer, `${amount(peer, unit)}, ${peerName}`);
    if (mark)
      parts.push(
        `<rect x="${(BARS_X + widthOf(mark) - 1).toFixed(1)}" y="${top - 2}" width="2" height="${y - top + 3}"/>`,
      );
    y += 9;
  }
  const size = `width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}"`;
  const open = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="11" fill="${COLORS.text}">`;
  return [open, `<rect width="${WIDTH}" height="${y}" fill="#fff"/>`, ...parts, "</svg>", ""].join("\n");
}
