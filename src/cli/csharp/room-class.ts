import { fingerprintOf } from "../../protocol/frames.ts";
import type { Game } from "../../schema/infer.ts";
import { type CommandSpec, publicSchema, type RecordSpec } from "../../schema/spec.ts";
import { isRequired } from "../../schema/values.ts";
import { COLLECTIONS, chain, type FieldTypes, RUNTIME } from "./field-types.ts";
import { braced, indented, NameScope, quoted, summary } from "./syntax.ts";

const TASK = "global::System.Threading.Tasks.Task";

interface Needs {
  game: Game["$"];
  types: FieldTypes;
  names: NameScope;
  root: string;
  /** The classes that every game has, by their part. */
  own: Record<"room" | "input" | "joinArgs" | "settings" | "move", string>;
  entityClasses: ReadonlyMap<string, string>;
}

/** A game's subclass of `Room`, and the delegate of its `move`. */
export function roomDeclarations(needs: Needs): string[][] {
  const { game, types, root, own, entityClasses } = needs;
  const avatar = game.avatar === undefined ? `${RUNTIME}.Entity` : `${root}.${entityClasses.get(game.avatar)}`;
  const input = types.classOf(
    game.schema.input,
    own.input,
    summary("The player's input. It holds until it is set again."),
  );
  const args = types.classOf(game.joinArgs, own.joinArgs, summary("What a player joins with."));
  const settings = types.classOf(
    game.settings,
    own.settings,
    summary("These count only when a join creates the room."),
  );
  const options = `${RUNTIME}.JoinOptions? options, ${args.name}? args, ${settings.name}? settings, ${root}.${own.move}? move`;
  const optional = options.replace(/,|$/g, " = null$&");
  const tags = `${COLLECTIONS}.IReadOnlyDictionary<string, string>? tags`;
  const given = (name: string, write: string) => `${name} is null ? new ${RUNTIME}.FieldValues() : ${write}(${name})`;
  const construct = [
    `private ${own.room}(string url, ${tags}, ${options})`,
    ...indented([
      `: base(Game, url, tags, options, ${given("args", args.write)}, ${given("settings", settings.write)}, Adapt(move))`,
    ]),
    ...braced(["Commands = new CommandSet(this);", "Events = new EventSet(this);"]),
  ];
  const adapt = [
    `private static global::System.Action<${RUNTIME}.Entity, ${RUNTIME}.FieldValues, ${RUNTIME}.MoveContext>? Adapt(${root}.${own.move}? move)`,
    ...braced([
      "if (move is null) return null;",
      `return (avatar, input, context) => move((${avatar})avatar, ${input.name}.read(input), context);`,
    ]),
  ];
  const members = [
    definition(needs, `${input.write}(new ${input.name}())`),
    construct,
    [summary("The player's own entity, if it has one."), `public ${avatar}? Avatar => AvatarEntity as ${avatar};`],
    [
      summary("Each runs exactly once. When its task completes, the room shows its effects."),
      "public CommandSet Commands { get; }",
    ],
    [summary("Those that come before their first handler wait for it."), "public EventSet Events { get; }"],
    [
      summary("Starts to join the room at a URL. With a move, the avatar's pose is predicted."),
      `public static ${own.room} Join(string url, ${optional}) =>`,
      `    new ${own.room}(url, null, options, args, settings, move);`,
    ],
    [
      summary("Starts to join the fullest open room that has these tags and a free seat, or a new one."),
      `public static ${own.room} JoinOrCreate(string serverUrl, ${tags} = null, ${optional}) =>`,
      `    new ${own.room}(serverUrl, tags ?? new ${COLLECTIONS}.Dictionary<string, string>(), options, args, settings, move);`,
    ],
    [
      summary("Replaces the whole input."),
      `public void SetInput(${input.name} input) => SendInput(${input.write}(input));`,
    ],
    adapt,
    memberSet("CommandSet", "The game's commands.", own.room, game.schema.commands, (command, member) => {
      return commandMethod(command, member, types);
    }),
    memberSet("EventSet", "The game's events.", own.room, game.schema.events, (event, member) => {
      return eventMember(event, member, needs);
    }),
  ];
  return [
    [
      summary("One step of the avatar. It has to do the same arithmetic as the room's move."),
      `public delegate void ${own.move}(${avatar} avatar, ${input.name} input, ${RUNTIME}.MoveContext context);`,
    ],
    [
      summary("A room of the game %.", game.schema.name),
      `public sealed partial class ${own.room} : ${RUNTIME}.Room`,
      ...braced(...members),
    ],
  ];
}

/** The classes carry the defaults themselves, so the JSON says only which fields have one. */
function definition({ game, root, entityClasses }: Needs, defaultInput: string): string[] {
  const schema = publicSchema(game.schema);
  const { materials, joinArgs, settings } = game;
  const parts = { schema, fingerprint: fingerprintOf(schema), materials, joinArgs, settings };
  const json = JSON.stringify(parts, (key, value) => (key === "default" && value !== undefined ? true : value));
  const stretches = (json.match(/.{1,100}/gs) ?? []).map((stretch) => `${quoted(stretch)},`);
  const makers = Array.from(entityClasses.values(), (name) => `() => new ${root}.${name}(),`);
  return [
    `private static readonly ${RUNTIME}.GameDefinition Game = new ${RUNTIME}.GameDefinition(`,
    ...indented([
      "string.Concat(new[]",
      ...braced(stretches).with(-1, "}),"),
      `new global::System.Func<${RUNTIME}.Entity>[]`,
      ...braced(makers).with(-1, "},"),
      `${defaultInput});`,
    ]),
  ];
}

/** It is nested in the room's class, so that it may use what `Room` keeps for generated code. */
function memberSet<T extends { name: string }>(
  className: string,
  comment: string,
  room: string,
  parts: readonly T[],
  declare: (part: T, member: string) => string[],
): string[] {
  const scope = new NameScope(className);
  const members = parts.map((part) => declare(part, scope.member(part.name)));
  const owner = [`internal readonly ${room} room;`, "", `internal ${className}(${room} room) => this.room = room;`];
  return [summary(comment), `public sealed partial class ${className}`, ...braced(owner, ...members)];
}

/** Arguments that may be left out come last, and null leaves one to the room's default. */
function commandMethod({ name, args, returns }: CommandSpec, member: string, types: FieldTypes): string[] {
  const scope = new NameScope();
  const inOrder = [...args.filter(isRequired), ...args.filter((arg) => !isRequired(arg))];
  const parameters = inOrder.map((arg) => {
    const own = types.of(arg, `${name} ${arg.name}`);
    const [type, setter, end] = isRequired(arg) ? [own, "Set", ""] : [types.orNull(own), "SetUnlessNull", " = null"];
    const parameter = scope.parameter(arg.name);
    return {
      declared: `${type.name} ${parameter}${end}`,
      set: `.${setter}(${quoted(arg.name)}, ${type.codec}, ${parameter})`,
    };
  });
  const result = returns ? types.of(returns, `${name} result`) : undefined;
  const [first, ...rest] = chain(
    parameters.map(({ set }) => set),
    result ? `, ${result.codec});` : ");",
  );
  return [
    summary("Runs the command %. A refusal is a RoomException with the room's code.", name),
    `public ${TASK}${result ? `<${result.name}>` : ""} ${member}(${parameters.map(({ declared }) => declared).join(", ")}) =>`,
    ...indented([`this.room.Call(${quoted(name)}, ${first}`, ...rest]),
  ];
}

function eventMember({ name, fields }: RecordSpec, member: string, { types, names }: Needs): string[] {
  const payload = types.classOf(fields, names.member(`${name} event`), summary("What the event % carries.", name));
  return [
    summary("The event %.", name),
    `public event global::System.Action<${payload.name}> ${member}`,
    ...braced([
      `add => this.room.Subscribe(${quoted(name)}, ${payload.codec}, value);`,
      `remove => this.room.Unsubscribe(${quoted(name)}, value);`,
    ]),
  ];
}
