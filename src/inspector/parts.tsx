import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { ENTITY_SEARCH_LENGTH, type InspectedPlayer } from "../protocol/inspection.ts";

export function Panel(props: { title: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

export function Problem({ error }: { error: string | undefined }) {
  return error ? <p role="alert">{error}</p> : null;
}

export function OneField(props: {
  label: string;
  secret?: boolean;
  action: string;
  busy?: boolean;
  onEdit?(): void;
  onValue(value: string): void;
}) {
  const [value, setValue] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    props.onValue(value);
  };
  const field = { "aria-label": props.label, placeholder: props.label, required: true, value };
  return (
    <form onSubmit={submit} onInput={props.onEdit}>
      <input
        {...field}
        {...(props.secret ? { type: "password" } : { type: "text" })}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <button type="submit" disabled={props.busy}>
        {props.action}
      </button>
    </form>
  );
}

export function SearchBox(props: { label: string; hint: string; typed: string; onType(typed: string): void }) {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.hint}
      maxLength={ENTITY_SEARCH_LENGTH}
      autocapitalize="off"
      spellcheck={false}
      value={props.typed}
      onInput={(event) => props.onType(event.currentTarget.value)}
    />
  );
}

/** `choices` has the milliseconds of each, by its label. */
export function DurationSelect(props: {
  label: string;
  choices: Record<string, number>;
  ms: number;
  onChoose(ms: number): void;
}) {
  const { label, choices, ms, onChoose } = props;
  return (
    <select aria-label={label} value={ms} onChange={(event) => onChoose(Number(event.currentTarget.value))}>
      {Object.entries(choices).map(([text, value]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** Isolated, so that a name cannot turn the words after it around. */
export function PlayerName({ player }: { player: Pick<InspectedPlayer, "id" | "name"> }) {
  return <bdi>{player.name.trim() ? player.name : player.id}</bdi>;
}
