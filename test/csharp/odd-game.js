// A game whose names fight C#. All that it has to do is give classes that compile, and keep its text as it is.
import { readFileSync } from "node:fs";
import { defineGame, t } from "edgeroom";

const surface = readFileSync(new URL("./surface.txt", import.meta.url), "utf8");
const inherited = Array.from(surface.matchAll(/^Entity: \S+ (?:get_)?(\w+)/gm), ([, name]) => name);

export const ODD = [
  ...[
    "class",
    "int",
    "value",
    "this",
    "room",
    "fields",
    "read",
    "write",
    "await",
    "var",
    "global",
    "__arglist",
    "value__",
  ],
  ...["hit_points", "hitPoints", "HitPoints", "hit points", "get_X", "X", "x", "Equals", "GetType", "Finalize", "Pose"],
  ...[
    "System",
    "Edgeroom",
    "Codec",
    "Task",
    "Room",
    "CommandSet",
    "EventSet",
    "Game",
    "3 d System room",
    "Odd",
    "Studio",
  ],
  ...["", "_", "9", 'a"b\\', "*/ //\n\r\u2028\u0085", "</summary>&%$&", "{0}", "é", "ß", "名前", "اسم", "🗡", "\0"],
  "long".repeat(400),
];

const each = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));
const texts = each(ODD, (name) => t.string({ max: 2000, default: name }));
const label = t.enum(ODD, { default: 'a"b\\' });

export const ODD_DEFAULTS = {
  numbers: [1e21, -5e-324, 0.1],
  whole: Number.MIN_SAFE_INTEGER,
  bytes: Uint8Array.of(1, 255),
  uuid: "0190c3a2-7b1e-7c3d-8e4f-5a6b7c8d9e0f",
  nested: [['"', [{ label: "🗡", maybe: 1, none: undefined }]]],
};

const defaults = {
  numbers: t.list(t.float(), { default: ODD_DEFAULTS.numbers }),
  whole: t.int({ default: ODD_DEFAULTS.whole }),
  bytes: t.bytes({ default: ODD_DEFAULTS.bytes }),
  uuid: t.uuid({ default: ODD_DEFAULTS.uuid }),
  nested: t.map(t.list(t.struct({ label, maybe: t.optional(t.int()), none: t.optional(t.bytes()) })), {
    default: ODD_DEFAULTS.nested,
  }),
};

const moving = { volatile: true };
const hidden = { visibleTo: "owner", ...moving };

export const game = defineGame({
  name: "3 d System",
  entities: {
    ...each(ODD, (name) => ({ [name]: t.fixed(moving), self: t.optional(t.ref(name)) })),
    numbers: each(ODD, () => t.int(moving)),
    clashes: each(inherited, () => t.float()),
    secrets: {
      a: t.int(hidden),
      b: t.bool(hidden),
      c: t.enum(["x"], hidden),
      d: t.ref("", hidden),
      e: t.list(t.optional(t.bytes()), hidden),
    },
    empty: {},
  },
  input: each(ODD, () => t.trigger()),
  commands: {
    ...each(ODD, (name) => ({ args: { [name]: t.struct({ [name]: label }) }, returns: t.optional(label) })),
    all: { args: { ...texts, ...defaults, last: t.ref("class") } },
  },
  events: each(ODD, (name) => ({ [name]: t.enum([name]) })),
  materials: each(ODD.filter(Boolean), () => ({})),
  joinArgs: texts,
  settings: { ...defaults, label },
});
