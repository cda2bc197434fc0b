#nullable enable
using System;
using System.Linq;

namespace Edgeroom
{
    /// <summary>
    /// Whether a client that was generated from one version of a game can play in a room that runs another (ST7).
    /// </summary>
    internal static class Compatibility
    {
        public static RoomException Mismatch(string what) =>
            new RoomException("schema_mismatch", $"This client and the room differ on {what}. Update the client.");

        /// <summary>Throws <c>schema_mismatch</c>, naming the first field that does not fit.</summary>
        public static void Check(Schema own, Schema room)
        {
            if (own.Name != room.Name) throw Mismatch($"the game, which is {room.Name} and not {own.Name}");
            CheckReceived(own.Entities, room.Entities);
            CheckReceived(own.Events, room.Events);
            Demand(FirstUnfit(own.Input, room.Input, Widens), "input");
            foreach (var command in own.Commands)
            {
                var theirs = Shape.Find(room.Commands, command.Name) ?? throw Mismatch($"the command {command.Name}");
                Demand(FirstUnfit(command.Fields, theirs.Fields, Widens), command.Name);
                Demand(
                    Array.Find(theirs.Fields, arg => arg.IsRequired && Spec.Find(command.Fields, arg.Name) is null),
                    command.Name);
                if (command.Returns is { } returns && (theirs.Returns is null || !IsReadable(returns, theirs.Returns)))
                {
                    throw Mismatch($"the result of {command.Name}");
                }
            }
        }

        private static void CheckReceived(Shape[] own, Shape[] room)
        {
            foreach (var shape in own)
            {
                var theirs = Shape.Find(room, shape.Name) ?? throw Mismatch(shape.Name);
                Demand(
                    FirstUnfit(shape.Fields, theirs.Fields, (a, b) => IsReadable(a, b) && (b.IsPublic || !a.IsPublic)),
                    shape.Name);
            }
        }

        private static void Demand(Spec? unfit, string owner)
        {
            if (unfit != null) throw Mismatch($"{owner}.{unfit.Name}");
        }

        private static Spec? FirstUnfit(Spec[] own, Spec[] room, Func<Spec, Spec, bool> fits) =>
            Array.Find(own, field => Spec.Find(room, field.Name) is not { } theirs || !fits(field, theirs));

        // Whether what the room sends has the type that the client expects. Ranges, steps and an enum's names may
        // differ.
        private static bool IsReadable(Spec own, Spec room) => own.Kind switch
        {
            Kind.Int or Kind.Fixed or Kind.Float => room.Kind is Kind.Int or Kind.Fixed or Kind.Float,
            Kind.Optional => IsReadable(own.Of, room.Kind is Kind.Optional ? room.Of : room),
            _ when room.Kind != own.Kind => false,
            Kind.Ref => room.RefType == own.RefType,
            Kind.List or Kind.Map => IsReadable(own.Of, room.Of),
            Kind.Struct => FirstUnfit(own.Fields, room.Fields, IsReadable) is null,
            _ => true,
        };

        // Whether the room takes every value that the client may send.
        private static bool Widens(Spec own, Spec room) => own.Kind switch
        {
            _ when room.Kind is Kind.Optional => Widens(own.Kind is Kind.Optional ? own.Of : own, room.Of),
            Kind.Int or Kind.Fixed when room.Kind is Kind.Float => true,
            Kind.Int or Kind.Fixed => (room.Kind is Kind.Fixed || room.Kind == own.Kind)
                && room.Min <= Bound(own, own.Min) && room.Max >= Bound(own, own.Max),
            _ when room.Kind != own.Kind => false,
            Kind.String or Kind.Bytes => room.Max >= own.Max,
            Kind.Enum => own.Labels.All(room.Labels.Contains),
            Kind.Ref => room.RefType == own.RefType,
            Kind.List or Kind.Map => room.Max >= own.Max && Widens(own.Of, room.Of),
            Kind.Struct => FirstUnfit(own.Fields, room.Fields, Widens) is null,
            _ => true,
        };

        // A side that the game left open counts as 2³¹, so that a finer step widens.
        private static double Bound(Spec spec, double side)
        {
            var open = spec.Kind is Kind.Fixed ? spec.Step * (1L << 52) : Limits.SafeInteger;
            return Math.Abs(side) < open ? side : Math.Sign(side) * (double)(1L << 31);
        }
    }
}
