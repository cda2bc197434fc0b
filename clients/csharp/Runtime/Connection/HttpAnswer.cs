#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>Reads what the directory's routes answer.</summary>
    internal static class HttpAnswer
    {
        public const int DeadlineMs = 30_000;

        public static RoomException Missing(Uri url, Exception? cause) =>
            new RoomException("unreachable", $"There is no answer from {url}. Check the URL and the network.", cause);

        /// <summary>
        /// The answer's JSON, once it has shown the field that its route gives. Throws the server's refusal.
        /// </summary>
        public static Dictionary<string, object?> Read(Uri url, string body, string field)
        {
            var answer = Parse(body);
            if (answer?.ContainsKey(field) == true) return answer;
            if (answer?.At("error") is Dictionary<string, object?> error)
            {
                throw new RoomException($"{error.At("code")}", $"{error.At("message")}");
            }
            throw new RoomException("unreachable", $"{url} answered, but not as Edgeroom does. Check the URL.");
        }

        private static Dictionary<string, object?>? Parse(string body)
        {
            try
            {
                return Json.Parse(body) as Dictionary<string, object?>;
            }
            catch (FormatException)
            {
                return null;
            }
        }
    }
}
