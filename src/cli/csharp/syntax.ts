// A game's names are any text. Here they become C# identifiers and literals, so that none of them is ever read as code.

const KEYWORDS = new Set(
  `abstract as base bool break byte case catch char checked class const continue decimal default delegate do double else
  enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is lock long
  namespace new null object operator out override params private protected public readonly ref return sbyte sealed short
  sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual
  void volatile while`.split(/\s+/),
);

/** What every class inherits. */
const OBJECT_MEMBERS = "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString".split(" ");

/** Latin, Greek, Cyrillic, kana, Han and Hangul letters that are old enough for every compiler to know. */
const KNOWN_LETTER = /[\dA-Za-zÀ-ÖØ-öø-žΑ-ΡΣ-Ωά-ώЀ-џぁ-んァ-ヶ一-龥가-힣]/;
const LONGEST_NAME = 100;

/** Any other letter is spelled by its number, and anything else only parts two words. */
export function pascalCase(name: string): string {
  const spell = (letter: string) => (KNOWN_LETTER.test(letter) ? letter : `U${letter.codePointAt(0)?.toString(16)}`);
  const words = name.match(/[\p{L}\p{N}]+/gu) ?? [];
  const joined = words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
  return Array.from(joined, spell)
    .join("")
    .slice(0, LONGEST_NAME)
    .replace(/^(?=\d|$)/, "_");
}

export function isNamespace(name: string): boolean {
  const parts = name.split(".");
  const isIdentifier = (part: string) => /^[A-Za-z]\w{0,99}$/.test(part) && !KEYWORDS.has(part);
  return parts.every(isIdentifier) && parts[0] !== "System" && parts[0] !== "Edgeroom";
}

/** The names of one namespace, class or parameter list. One that is taken gets an underscore, and then a number. */
export class NameScope {
  private readonly taken: Set<string>;

  constructor(...reserved: string[]) {
    this.taken = new Set([...OBJECT_MEMBERS, ...reserved]);
  }

  member(name: string): string {
    return this.claim(pascalCase(name));
  }

  parameter(name: string): string {
    const claimed = this.claim(pascalCase(name).replace(/^./, (first) => first.toLowerCase()));
    return KEYWORDS.has(claimed) ? `@${claimed}` : claimed;
  }

  private claim(wanted: string): string {
    let name = wanted;
    for (let clashes = 1; this.taken.has(name); clashes++) name = `${wanted}_${clashes > 1 ? clashes : ""}`;
    this.taken.add(name);
    return name;
  }
}

/** A string literal in printable ASCII. */
export function quoted(text: string): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `"${text.replace(/["\\]/g, "\\$&").replace(/[^ -~]/g, escaped)}"`;
}

/** A doc comment. The first `%` in it stands for a name of the game's. */
export function summary(text: string, name = ""): string {
  const shown = quoted(name)
    .slice(1, -1)
    .replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `/// <summary>${text.replace("%", () => `<c>${shown}</c>`)}</summary>`;
}

export function indented(lines: string[]): string[] {
  return lines.map((line) => (line === "" ? line : `    ${line}`));
}

/** Lines in braces. Each member is some lines, and a blank one goes between two members. */
export function braced(...members: string[][]): string[] {
  return ["{", ...indented(members.flatMap((lines, place) => (place > 0 ? ["", ...lines] : lines))), "}"];
}
