// The runs of one part as Markdown tables and as an SVG chart. A figure is the median of the runs, with their range.
import { median, type Row } from "./measure.ts";

/** One row, as each run measured it. */
interface Series extends Omit<Row, "ours" | "peer" | "columns"> {
  ours: number[];
  peer: number[];
  runs: Row[];
}

function seriesOf(runs: readonly Row[][]): Series[] {
  const byName = Map.groupBy(runs.flat(), ({ group, name }) => `${group}: ${name}`);
  return Array.from(byName.values(), (rows) => ({
    ...rows[0],
    name: rows.length < runs.length ? `${rows[0].name} (${rows.length} of ${runs.length} runs)` : rows[0].name,
    ours: rows.map(({ ours }) => ours),
    peer: rows.flatMap(({ peer }) => peer ?? []),
    runs: rows,
  }));
}

function figure(value: number): string {
  return value.toLocaleString("en-US", value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** Such as "3.7 ms (3.5–4.1)". The range is left out where every run gave the same figure. */
function amount(values: number[], unit: string): string {
  const [middle, lowest, highest] = [median(values), Math.min(...values), Math.max(...values)].map(figure);
  const withUnit = unit === "$" ? `$${middle}` : `${middle}${["", "×", "%"].includes(unit) ? "" : " "}${unit}`;
  return lowest === highest ? withUnit : `${withUnit} (${lowest}–${highest})`;
}

type Column = [title: string, cell: (series: Series) => string];

function columnsOf(all: Series[]): Column[] {
  const [{ group = "measure", runs }] = all;
  const names: Column = [group, ({ name }) => name];
  const titles = Object.keys(runs[0].columns ?? {});
  const under = (title: string, series: Series) => series.runs.flatMap(({ columns }) => columns?.[title] ?? []);
  if (titles.length > 0) {
    return [names, ...titles.map((title): Column => [title, (series) => amount(under(title, series), series.unit)])];
  }
  const peerNames = [...new Set(all.flatMap(({ peerName }) => peerName ?? []))];
  const ratios = ({ ours, peer }: Series) => peer.map((theirs, run) => ours[run] / theirs);
  return [
    names,
    ["Edgeroom", ({ ours, unit }) => amount(ours, unit)],
    [peerNames.length === 1 ? peerNames[0] : "peer", ({ peer, unit }) => (peer.length > 0 ? amount(peer, unit) : "")],
    ["ratio", (series) => (series.peer.length > 0 ? amount(ratios(series), "×") : "")],
    ["the peer is", ({ peerName = "" }) => (peerNames.length > 1 ? peerName : "")],
  ];
}

/** One table for each group of rows. */
export function tables(runs: readonly Row[][]): string {
  const groups = Map.groupBy(seriesOf(runs), ({ group }) => group);
  return Array.from(groups.values(), (all) => {
    const columns = columnsOf(all).filter(([, cell]) => all.some(cell));
    const lines = [
      columns.map(([title]) => title),
      columns.map(() => "---"),
      ...all.map((series) => columns.map(([, cell]) => cell(series))),
    ];
    return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  }).join("\n\n");
}

const [WIDTH, BARS_X, BARS_WIDTH, BAR] = [1000, 420, 270, 13];
const COLORS = { ours: "#2563eb", peer: "#9ca3af", text: "#111827" };

function text(x: number, y: number, content: string, anchor = "start"): string {
  const escaped = content.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x.toFixed(0)}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}

function box(x: number, y: number, width: number, height: number, color: string): string {
  return `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${height}" fill="${color}"/>`;
}

/** A pair of bars for each row. Rows with no peer share a scale with others of their unit. */
export function chart(title: string, runs: readonly Row[][]): string {
  const all = seriesOf(runs);
  const ranges = runs.length > 1 ? "; a black line spans the runs" : "";
  const parts = [text(12, 22, `${title}: Edgeroom in blue, peers in grey${ranges}`)];
  let y = 40;
  for (const series of all) {
    const { group, name, unit, ours, peer, peerName } = series;
    const alike = peer.length > 0 ? [series] : all.filter((other) => other.unit === unit && other.peer.length === 0);
    const most = Math.max(...alike.flatMap((each) => [...each.ours, ...each.peer]).filter(Number.isFinite));
    const widthOf = (value: number) => Math.max(1, BARS_WIDTH * Math.min(1, value / most || 0));
    const bar = (values: number[], color: string, label: string) => {
      const [from, to] = [Math.min(...values), Math.max(...values)].map(widthOf);
      parts.push(box(BARS_X, y, widthOf(median(values)), BAR - 1, color));
      if (to > from) parts.push(box(BARS_X + from, y + 5, to - from, 2, COLORS.text));
      parts.push(text(BARS_X + BARS_WIDTH + 8, y + BAR - 3, label));
      y += BAR;
    };
    parts.push(text(BARS_X - 8, y + BAR - 3, group ? `${group}: ${name}` : name, "end"));
    bar(ours, COLORS.ours, amount(ours, unit));
    if (peer.length > 0) bar(peer, COLORS.peer, `${amount(peer, unit)}, ${peerName}`);
    y += 9;
  }
  const size = `width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}"`;
  const open = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="11" fill="${COLORS.text}">`;
  return [open, box(0, 0, WIDTH, y, "#fff"), ...parts, "</svg>", ""].join("\n");
}
