#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Edgeroom
{
    /// <summary>Plain values as JSON, for matchmaking and for the definition that generated code carries.</summary>
    internal sealed class Json
    {
        private readonly string text;
        private int at;

        private Json(string text) => this.text = text;

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static object? Parse(string text)
        {
            var json = new Json(text);
            var value = json.ReadValue(0);
            json.SkipSpace();
            return json.at == text.Length ? value : throw json.Malformed();
        }

        public static string Write(object? value) => value switch
        {
            null => "null",
            bool flag => flag ? "true" : "false",
            double number => number.ToString("G17", CultureInfo.InvariantCulture),
            string text => $"\"{string.Concat(text.Select(Escape))}\"",
            object?[] items => $"[{string.Join(",", items.Select(Write))}]",
            Dictionary<string, object?> map =>
                "{" + string.Join(",", map.Select(each => $"{Write(each.Key)}:{Write(each.Value)}")) + "}",
            _ =>
                throw new RoomException(
                    "invalid_value",
                    "Matchmaking sends settings as JSON, which has no bytes. Join by URL instead."),
        };

        private static string Escape(char letter) =>
            letter is < ' ' or > '~' or '"' or '\\' ? $"\\u{(int)letter:x4}" : letter.ToString();

        private object? ReadValue(int depth)
        {
            if (depth > Limits.Nesting) throw Malformed();
            if (Skip("null")) return null;
            if (Skip("true")) return true;
            if (Skip("false")) return false;
            if (Skip("\"")) return ReadText();
            if (Skip("["))
            {
                var items = new List<object?>();
                for (var first = true; HasMore("]", first); first = false) items.Add(ReadValue(depth + 1));
                return items.ToArray();
            }
            if (!Skip("{")) return ReadNumber();
            var members = new Dictionary<string, object?>();
            for (var first = true; HasMore("}", first); first = false)
            {
                var key = Skip("\"") ? ReadText() : throw Malformed();
                members[key] = Skip(":") ? ReadValue(depth + 1) : throw Malformed();
            }
            return members;
        }

        private bool HasMore(string end, bool first) => !Skip(end) && (first || Skip(",") ? true : throw Malformed());

        private double ReadNumber()
        {
            var start = at;
            while (at < text.Length && "+-.eE0123456789".IndexOf(text[at]) >= 0) at++;
            var digits = text.Substring(start, at - start);
            return double.TryParse(digits, NumberStyles.Float, CultureInfo.InvariantCulture, out var number)
                ? number
                : throw Malformed();
        }

        private string ReadText()
        {
            var read = new StringBuilder();
            for (var letter = Next(); letter != '"'; letter = Next())
            {
                read.Append(letter == '\\' ? ReadEscape() : letter);
            }
            return read.ToString();
        }

        private char ReadEscape()
        {
            var letter = Next();
            if (letter == 'u')
            {
                return (char)int.Parse(
                    $"{Next()}{Next()}{Next()}{Next()}",
                    NumberStyles.HexNumber,
                    CultureInfo.InvariantCulture);
            }
            var place = "\"\\/bfnrt".IndexOf(letter);
            return place >= 0 ? "\"\\/\b\f\n\r\t"[place] : throw Malformed();
        }

        private char Next() => at < text.Length ? text[at++] : throw Malformed();

        private bool Skip(string token)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, at, token, 0, token.Length) != 0) return false;
            at += token.Length;
            return true;
        }

        private void SkipSpace()
        {
            while (at < text.Length && text[at] is ' ' or '\t' or '\r' or '\n') at++;
        }

        private FormatException Malformed() => new FormatException($"The text is not JSON at character {at}.");
    }
}
