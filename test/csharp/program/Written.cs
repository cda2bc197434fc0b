#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;
using TrialGame;

namespace Edgeroom.Tests
{
    /// <summary>
    /// Writes objects as the vectors do. It reads their public properties, so the generated classes are tested too.
    /// </summary>
    internal static class Written
    {
        public static string Name(string pascal) => char.ToLowerInvariant(pascal[0]) + pascal.Substring(1);

        public static string Word(Enum value) =>
            Regex.Replace(value.ToString(), "(?<=.)[A-Z]", "_$0").ToLowerInvariant();

        public static object? Of(object? value) => value switch
        {
            null or bool or string or double => value,
            int or long or uint => Convert.ToDouble(value),
            Enum label => Word(label),
            Guid uuid => uuid.ToString(),
            byte[] bytes => string.Concat(bytes.Select(each => each.ToString("x2"))),
            Entity entity =>
                Of(
                    new
                    {
                        Type = Name(entity.GetType().Name),
                        entity.Id,
                        entity.Generation,
                        entity.OwnerId,
                        entity.Team,
                        Fields = Members(entity),
                    }),
            Dictionary<string, object?> members =>
                members.ToDictionary(member => member.Key, member => Of(member.Value)),
            System.Collections.IDictionary map =>
                map.Keys.Cast<object>().Select(key => (object?)new[] { key, Of(map[key]) }).ToArray(),
            System.Collections.IEnumerable items => items.Cast<object?>().Select(Of).ToArray(),
            _ => Of(Members(value)),
        };

        public static Dictionary<string, object?> Members(object value) => value.GetType()
            .GetProperties(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly)
            .Where(property => property.Name != nameof(Hero.Pose))
            .ToDictionary(property => Name(property.Name), property => (object?)property.GetValue(value));
    }
}
