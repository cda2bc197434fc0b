#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Edgeroom.Tests
{
    /// <summary>Every name that a game or its generated classes can use.</summary>
    internal static class Surface
    {
        private const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic
            | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

        public static IEnumerable<string> List() => typeof(Room).Assembly.GetExportedTypes()
            .SelectMany(type => type.GetMembers(Declared))
            .Where(IsVisible)
            .Select(member => $"{member.DeclaringType?.Name}: {member}")
            .Select(line => Regex.Replace(line, @"\b(System|Edgeroom)(\.\w+)*\.|`\d", ""))
            .OrderBy(line => line, StringComparer.Ordinal);

        private static bool IsVisible(MemberInfo member) => member switch
        {
            MethodBase method => (method.IsPublic || method.IsFamily) && !method.Name.StartsWith("remove_"),
            FieldInfo field => field.IsPublic && !field.IsSpecialName,
            _ => false,
        };
    }
}
