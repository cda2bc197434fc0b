// One entry of history in words: what caused it, and then each thing that it changed.

import { useState } from "preact/hooks";
import { isValues, type Values } from "../base/data.ts";
import type { Cause, CellsChange, HistoryChange, HistoryEntry, RowChange } from "../protocol/history.ts";
import { LinkToRoom } from "./room-link.tsx";
import { entitySubject, type Subject, SubjectLink } from "./subject.tsx";
import { FieldList, FieldValue } from "./value.tsx";
import { textOfCount, textOfKey, textOfTime } from "./value-text.ts";

/** An entry can have 500 changes. More than this many wait to be asked for. */
const FIRST_CHANGES = 8;
const VERBS = { spawn: "spawned", change: "changed", destroy: "destroyed" };

interface Links {
  nameOf(playerId: string): string;
  onOpen(subject: Subject): void;
}

export function TimelineEntry(props: { entry: HistoryEntry; links: Links; onRewind?(atMs: number): void }) {
  const { entry, links, onRewind } = props;
  const { atMs, cause, changes } = entry;
  const [whole, setWhole] = useState(false);
  const shown = whole ? changes : changes.slice(0, FIRST_CHANGES);
  return (
    <li class={cause.kind === "admin" ? "by-operator" : undefined}>
      {onRewind && (
        <button type="button" class="link aside" onClick={() => onRewind(atMs)}>
          Show on the map
        </button>
      )}
      <p>
        <time class="field quiet" dateTime={new Date(atMs).toISOString()}>
          {textOfTime(atMs)}
        </time>{" "}
        <CauseText cause={cause} links={links} />
      </p>
      {shown.map((change, place) => (
        <p key={place} class="change">
          <ChangeText change={change} links={links} />
        </p>
      ))}
      {shown.length < changes.length && (
        <button type="button" class="link change" onClick={() => setWhole(true)}>
          Show all {changes.length} changes
        </button>
      )}
    </li>
  );
}

function PlayerLink({ id, links }: { id: string; links: Links }) {
  return <SubjectLink subject={{ kind: "player", id, name: links.nameOf(id) }} onOpen={links.onOpen} />;
}

function CauseText({ cause: { kind, name, playerId, args = {} }, links }: { cause: Cause; links: Links }) {
  return (
    <>
      <span class="unbroken">
        <span class="cause">{kind === "admin" ? "operator" : kind}</span> <b>{name}</b>
      </span>
      {playerId !== undefined && (
        <>
          {" by "}
          <PlayerLink id={playerId} links={links} />
        </>
      )}
      {Object.keys(args).length > 0 && " with "}
      <FieldList fields={args} />
    </>
  );
}

function ChangeText({ change, links }: { change: HistoryChange; links: Links }) {
  if (change.op === "cells") return <CellsText change={change} />;
  if (change.op === "row") return <RowText change={change} />;
  if ("playerId" in change) {
    const { op, playerId: id, name, reason } = change;
    return (
      <>
        <SubjectLink subject={{ kind: "player", id, name }} onOpen={links.onOpen} /> {op === "join" ? "joined" : "left"}
        {reason && ` (${reason})`}
      </>
    );
  }
  const { op, before, after, from, to, jumped } = change;
  const room = from ?? to;
  return (
    <>
      <span class="field">
        <SubjectLink subject={entitySubject(change)} onOpen={links.onOpen} />{" "}
        {room === undefined ? VERBS[op] : from === undefined ? "was sent to " : "came from "}
        {room !== undefined && <LinkToRoom name={room} />}
        {jumped && " with a jump"}
      </span>{" "}
      {op === "change" ? <Differences {...change} /> : <FieldList fields={op === "spawn" ? after : before} />}
    </>
  );
}

function RowText({ change: { table, key, before, after } }: { change: RowChange }) {
  return (
    <>
      <span class="field">
        row <code class="value">{textOfKey(key)}</code> of {table} {!before ? "added" : after ? "changed" : "deleted"}
      </span>{" "}
      {before && after ? <Differences before={before} after={after} /> : <FieldList fields={after ?? before ?? {}} />}
    </>
  );
}

function CellsText({ change: { count, cells } }: { change: CellsChange }) {
  return (
    <>
      <span class="field">{textOfCount(count, "cell")} changed</span>{" "}
      {cells.map(([x, y, z, before, after]) => (
        <span class="field" key={`${x} ${y} ${z}`}>
          <span class="quiet">{`${x}, ${y}, ${z}`}</span> {before} → {after}{" "}
        </span>
      ))}
      {count > cells.length && `and ${count - cells.length} more`}
    </>
  );
}

function Differences({ before, after }: { before: Values; after: Values }) {
  return (
    <>
      {Object.keys({ ...before, ...after }).map((name) => {
        const [old, now] = [before, after].map((side) => (Object.hasOwn(side, name) ? side[name] : null));
        const [removed, inserted] = [old, now].map(spliceOf);
        return (
          <span class="field" key={name}>
            <span class="quiet">{removed && inserted ? `${name}, at place ${inserted.at}` : name}</span>{" "}
            <FieldValue value={removed && inserted ? removed.items : old} /> →{" "}
            <FieldValue value={removed && inserted ? inserted.items : now} />{" "}
          </span>
        );
      })}
    </>
  );
}

/** A long list or map is recorded as the items that differ. */
function spliceOf(value: unknown): { at: number; items: unknown[] } | undefined {
  if (!isValues(value) || typeof value.$at !== "number" || !Array.isArray(value.$insert)) return undefined;
  return { at: value.$at, items: value.$insert };
}
