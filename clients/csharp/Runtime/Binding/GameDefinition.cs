#nullable enable
using System;
using System.Collections.Generic;
using System.ComponentModel;

namespace Edgeroom
{
    /// <summary>For generated code: a game as it was when its classes were written.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed class GameDefinition
    {
        /// <summary>
        /// Takes the generator's JSON, a maker of the entity class at each place in it, and the input's defaults.
        /// </summary>
        public GameDefinition(string json, Func<Entity>[] entityMakers, FieldValues defaultInput)
        {
            var keys = Plain.Object(Json.Parse(json));
            Schema = new Schema(keys.At("schema"));
            Fingerprint = Plain.Count(keys.At("fingerprint"));
            Materials = CellMaterial.ListOf(keys.At("materials"));
            JoinArgs = Spec.ListOf(keys.At("joinArgs"));
            Settings = Spec.ListOf(keys.At("settings"));
            (EntityMakers, DefaultInput) = (entityMakers, defaultInput.Plain);
        }

        internal Schema Schema { get; }
        internal long Fingerprint { get; }
        internal CellMaterial[] Materials { get; }
        internal Spec[] JoinArgs { get; }
        internal Spec[] Settings { get; }
        internal Func<Entity>[] EntityMakers { get; }
        internal Dictionary<string, object?> DefaultInput { get; }

        internal Entity CreateEntity(EntityState state, IPoses? drawnBy)
        {
            var entity = EntityMakers[state.Type.OwnType]();
            entity.Bind(state, drawnBy);
            return entity;
        }
    }
}
