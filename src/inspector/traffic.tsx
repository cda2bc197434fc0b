import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { RoomStatus } from "../protocol/inspection.ts";
import type { Api } from "./api.ts";
import { Panel } from "./parts.tsx";
import { dollarsPerHour, type Rates, ratesBetween } from "./rates.ts";

const PLOTTED_READINGS = 120;
const COSTED_READINGS = 30;
const PLOT_HEIGHT = 118;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function Traffic({ api, status }: { api: Api; status: RoomStatus }) {
  const previous = useRef({ ...status, requests: api.requests });
  const [history, setHistory] = useState<Rates[]>([]);
  useEffect(() => {
    const reading = { ...status, requests: api.requests };
    const rates = ratesBetween(previous.current, reading);
    previous.current = reading;
    if (rates) setHistory((earlier) => [...earlier, rates].slice(-PLOTTED_READINGS));
  }, [status]);
  const dollars = history.length > 0 ? dollarsPerHour(history.slice(-COSTED_READINGS)) : undefined;
  const price = (amount: number | undefined) => (amount === undefined ? "…" : `$${amount.toFixed(4)}`);
  return (
    <Panel title="Traffic">
      <p class="quiet" title="From the last 30 seconds, at Cloudflare's list prices">
        <b>estimated {price(dollars?.total)} an hour</b>
        <br />
        of which {price(dollars?.watching)} is for watching it here
      </p>
      <Plot label="bytes sent" color="#5ab0ff" history={history} measure="bytes" />
      <Plot label="messages received" color="#63d297" history={history} measure="messages" />
      <Plot label="rows written" color="#f2b84b" history={history} measure="rows" />
    </Panel>
  );
}

function Plot(props: { label: string; color: string; history: Rates[]; measure: "bytes" | "messages" | "rows" }) {
  const { label, color, history, measure } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const created = new uPlot(plotOptions(color, element.clientWidth), [[], []], element);
    const observer = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: PLOT_HEIGHT }));
    observer.observe(element);
    plot.current = created;
    return () => {
      observer.disconnect();
      created.destroy();
    };
  }, [color]);
  const latest = history.at(-1);
  useEffect(() => {
    const seconds = history.map(({ atMs }) => (atMs - (latest?.atMs ?? 0)) / 1000);
    plot.current?.setData([seconds, history.map((rates) => rates[measure])]);
  }, [history]);
  return (
    <figure>
      <figcaption>
        {label} a second <b>{latest ? compact.format(latest[measure]) : "…"}</b>
      </figcaption>
      <div ref={holder} />
    </figure>
  );
}

function plotOptions(color: string, width: number): uPlot.Options {
  const axis = { stroke: "#8b96a8", grid: { stroke: "#262e3b", width: 1 }, ticks: { show: false } };
  return {
    width,
    height: PLOT_HEIGHT,
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: [-PLOTTED_READINGS, 0] },
      y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.1)] },
    },
    axes: [
      { ...axis, size: 24, values: (_plot, ticks) => ticks.map((seconds) => `${seconds} s`) },
      { ...axis, size: 44, space: 24, values: (_plot, ticks) => ticks.map(compact.format) },
    ],
    series: [{}, { stroke: color, fill: `${color}22`, width: 1.5, points: { show: false } }],
  };
}
