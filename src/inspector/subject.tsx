import { type EntityKey, keyText } from "../protocol/inspection.ts";
import { PlayerName } from "./parts.tsx";

/** Whose timeline is read. */
export type Subject =
  { kind: "room" } | { kind: "player"; id: string; name: string } | ({ kind: "entity" } & EntityKey);

export function entitySubject({ type, id, generation }: EntityKey): Subject {
  return { kind: "entity", type, id, generation };
}

export function SubjectName({ subject }: { subject: Subject }) {
  if (subject.kind === "player") return <PlayerName player={subject} />;
  return <>{subject.kind === "room" ? "the whole room" : `${subject.type} ${keyText(subject)}`}</>;
}

export function SubjectLink({ subject, onOpen }: { subject: Subject; onOpen(subject: Subject): void }) {
  return (
    <button type="button" class="link name" title="Read its timeline" onClick={() => onOpen(subject)}>
      <SubjectName subject={subject} />
    </button>
  );
}
