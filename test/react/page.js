// The globals that the browser tests' stories are written with.
import * as hooks from "edgeroom/react";
import { Activity, createElement as h, memo, StrictMode, useEffect, useLayoutEffect } from "react";
import { flushSync } from "react-dom";
import { createRoot, hydrateRoot } from "react-dom/client";
import { Menu } from "./menu.js";
import { game, predicted } from "./tavern.js";

const sockets = [];
globalThis.WebSocket = class extends WebSocket {
  constructor(...args) {
    super(...args);
    sockets.push(this);
    // This comes before the client's own listener, so a story can hold a message back.
    this.addEventListener("message", (event) => globalThis.onMessage?.(event));
    globalThis.onSocket?.(this);
  }
};

/** By name, each value that was committed, without repeats; and how many renders were. */
const seen = {};
const renders = {};

function useSeen(name, value) {
  useLayoutEffect(() => {
    renders[name] = (renders[name] ?? 0) + 1;
    seen[name] ??= [];
    if (seen[name].length === 0 || seen[name].at(-1) !== value) seen[name].push(value);
  });
}

/** Joins, keeps the result in the globals `state` and `room`, and gives the room to its children. */
function Seated({ url, options, children = [] }) {
  const state = hooks.useRoom(game, url, options);
  useSeen("status", state.status);
  useSeen("place", `${url?.split("/").at(-1)}: ${state.room?.name}`);
  useLayoutEffect(() => void Object.assign(globalThis, { state, room: state.room }));
  return children.map(([type, props], key) => h(type, { key, room: state.room, ...props }));
}

/** These two are memoised, so only their own hooks make them render. */
const List = memo(({ room, type, as }) => useSeen(as, hooks.useEntities(room, type)));
const One = memo(({ room, pick, as }) => useSeen(as, hooks.useEntity(room, room && pick(room))));

function Ear({ room, onWords }) {
  hooks.useEvent(room, "said", ({ words }) => onWords(words));
}

let root;
function show(...elements) {
  root ??= createRoot(document.querySelector("main"));
  flushSync(() => root.render(h(StrictMode, null, ...elements)));
}

async function until(check) {
  for (const deadline = Date.now() + 60_000; !check(); await new Promise((resolve) => setTimeout(resolve, 5))) {
    if (Date.now() > deadline) throw new Error(`Still false: ${check}`);
  }
}

Object.assign(globalThis, hooks, {
  Activity,
  h,
  memo,
  StrictMode,
  useEffect,
  useLayoutEffect,
  hydrateRoot,
  game,
  predicted,
});
Object.assign(globalThis, { Seated, List, One, Ear, Menu, sockets, seen, renders, useSeen, show, until });
Object.assign(globalThis, {
  last: (name) => seen[name]?.at(-1),
  connected: () => until(() => globalThis.state?.status === "connected"),
  doorLog: () => globalThis.room.first("door").log,
  /** Lets React and the hooks finish, and no frame come in. */
  async microtasks() {
    for (let turn = 0; turn < 20; turn++) await null;
  },
  /** Gives what a call has brought time to be rendered. */
  async call(name, args) {
    await globalThis.room.call(name, args);
    await globalThis.microtasks();
  },
});
