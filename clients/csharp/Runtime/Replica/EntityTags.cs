#nullable enable
using System;
using System.Collections.Generic;

namespace Edgeroom
{
    /// <summary>What any entity has beside its game's fields. A record carries it as one more field.</summary>
    internal sealed class EntityTags
    {
        public static readonly EntityTags None = new EntityTags(null);

        // Single quotes stand for double ones.
        private const string Text = "'kind': 'string', 'max': 1024";
        private const string Int = "'kind': 'int', 'min': -4294967296, 'max': 4294967296";
        private const string Point = "'kind': 'list', 'max': 3, 'of': {" + Int + "}";
        private const string LayoutJson = @"{ 'kind': 'optional', 'of': { 'kind': 'struct', 'fields': [
            { 'name': 'ownerId', 'kind': 'optional', 'of': {" + Text + @"} },
            { 'name': 'team', 'kind': 'optional', 'of': {" + Text + @"} },
            { 'name': 'ownTeam', 'kind': 'bool' },
            { 'name': 'overlay', 'kind': 'optional', 'of': { 'kind': 'struct', 'fields': [
                { 'name': 'material', " + Text + @" },
                { 'name': 'boxes', 'kind': 'list', 'max': 65536, 'of': { 'kind': 'struct', 'fields': [
                    { 'name': 'min', " + Point + @" },
                    { 'name': 'max', " + Point + @" }] } }] } },
            { 'name': 'attachment', 'kind': 'optional', 'of': { 'kind': 'struct', 'fields': [
                { 'name': 'id', " + Int + @" },
                { 'name': 'generation', " + Int + @" },
                { 'name': 'offset', 'kind': 'list', 'max': 3, 'of': { 'kind': 'float' } }] } }] } }";

        private static readonly Spec Layout = new Spec(Json.Parse(LayoutJson.Replace('\'', '"')));

        private EntityTags(Dictionary<string, object?>? members)
        {
            OwnerId = members?.At("ownerId") as string;
            Team = members?.At("team") as string;
            if (members?.At("overlay") is { } overlay) Overlay = new Overlay(Plain.Object(overlay));
            if (members?.At("attachment") is not Dictionary<string, object?> link) return;
            var offset = Array.ConvertAll(Plain.List(link.At("offset"), 3), Plain.Number);
            Attachment = (Plain.Count(link.At("id")), Plain.Count(link.At("generation")), offset);
        }

        public string? OwnerId { get; }
        public string? Team { get; }
        public Overlay? Overlay { get; }

        /// <summary>Its parent, and its place as seen from there.</summary>
        public (long Id, long Generation, double[] Offset)? Attachment { get; }

        public static EntityTags Read(ByteReader reader) =>
            ValueReader.Whole(reader, Layout) is { } members ? new EntityTags(Plain.Object(members)) : None;
    }
}
