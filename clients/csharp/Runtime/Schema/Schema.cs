#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>An entity type, an event, or a command with its arguments as fields.</summary>
    internal sealed class Shape
    {
        public Shape(object? plain, string fieldsKey)
        {
            var keys = Plain.Object(plain);
            Name = Plain.Text(keys.At("name"));
            Fields = Spec.ListOf(keys.At(fieldsKey));
            Returns = keys.At("returns") is { } returns ? new Spec(returns) : null;
        }

        public string Name { get; }
        public Spec[] Fields { get; }
        public Spec? Returns { get; }

        public static Shape? Find(Shape[] shapes, string name) => Array.Find(shapes, shape => shape.Name == name);
    }

    /// <summary>A game as its clients know it. There are two: the one that was generated, and the room's.</summary>
    internal sealed class Schema
    {
        public Schema(object? plain)
        {
            var keys = Plain.Object(plain);
            Shape[] ShapesAt(string key, string fieldsKey) =>
                Array.ConvertAll(Plain.List(keys.At(key)), shape => new Shape(shape, fieldsKey));
            Name = Plain.Text(keys.At("name"));
            Entities = ShapesAt("entities", "fields");
            Input = Spec.ListOf(keys.At("input"));
            Commands = ShapesAt("commands", "args");
            Events = ShapesAt("events", "fields");
        }

        public string Name { get; }
        public Shape[] Entities { get; }
        public Spec[] Input { get; }
        public Shape[] Commands { get; }
        public Shape[] Events { get; }
    }
}
