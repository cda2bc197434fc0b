#nullable enable
using System;
using System.Globalization;
using System.Linq;

namespace Edgeroom.Tests
{
    /// <summary>What client.test.js runs. Each mode reports in lines of JSON, and the test is the judge.</summary>
    internal static class Program
    {
        public static void Report(object? value) => Console.WriteLine(Json.Write(Written.Of(value)));

        private static void Main(string[] args)
        {
            // A decimal comma and another minus sign would show wherever the client forgot the invariant culture.
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            (culture.NumberFormat.NumberDecimalSeparator, culture.NumberFormat.NegativeSign) = (",", "~");
            CultureInfo.DefaultThreadCurrentCulture = culture;
            switch (args[0])
            {
                case "replay": foreach (var run in Run.In(args[1])) Report(
                    new { run.Name, Observed = new Replay(run).Play() }); break;
                case "damage": Report(Damage.Inflict(Run.In(args[1]).ToList(), int.Parse(args[2]))); break;
                case "garbage": foreach (var run in Run.In(args[1])) Report(
                    new { run.Name, BytesPerFrame = Garbage.PerFrame(run) }); break;
                case "habits": Report(new Habits(Run.In(args[1]).ToDictionary(run => run.Name)).All()); break;
                case "names": Report(OddNames.Sent()); break;
                case "surface": Report(Surface.List()); break;
                default: new Voyage(server: args[1], token: args[2]).Play(); break;
            }
        }
    }
}
