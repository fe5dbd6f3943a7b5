#nullable enable
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Twinstep.Internal
{
    /// <summary>The fields of the game's own types. Private ones count, or state would go uncompared.</summary>
    internal static class Fields
    {
        private const BindingFlags Declared =
            BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        private static readonly ConcurrentDictionary<Type, Dictionary<string, FieldInfo>> Known = new();

        private static readonly ConcurrentDictionary<Type, string?> Extras = new();

        public static Dictionary<string, FieldInfo> Of(Type type) => Known.GetOrAdd(type, Find);

        /// <summary>Refuses a list, tuple or dictionary whose type adds a field, which its elements do not show.</summary>
        public static void RefuseExtras(Type collection)
        {
            if (Extras.GetOrAdd(collection, type => FindExtra(type)) is string name)
            {
                throw new ArgumentException($"{collection} has the field {name}, which would not be compared; report its elements and its fields as separate values");
            }
        }

        private static string? FindExtra(Type collection)
        {
            if (collection.IsArray) return null;
            FieldInfo[] fields = Owners(collection).Where(owner => !IsOfTheLibrary(owner)).SelectMany(owner => owner.GetFields(Declared)).ToArray();
            // A wrapper's only field is where its elements are.
            bool wraps = fields.Length == 1 && typeof(IEnumerable).IsAssignableFrom(fields[0].FieldType) && !Owners(collection).Any(IsOfTheLibrary);
            return wraps ? null : fields.OrderBy(field => typeof(IEnumerable).IsAssignableFrom(field.FieldType)).Select(NameOf).FirstOrDefault();
        }

        // The compiler keeps the property X in a field such as <X>k__BackingField.
        private static string NameOf(FieldInfo field) => field.Name.TrimStart('<').Split('>')[0];

        private static bool IsOfTheLibrary(Type type) => $"{type.Namespace}.".StartsWith("System.", StringComparison.Ordinal);

        private static Dictionary<string, FieldInfo> Find(Type type)
        {
            if (typeof(IEnumerable).IsAssignableFrom(type))
            {
                throw new ArgumentException($"{type} is no list or dictionary; use an array, in a fixed order");
            }
            if (type == typeof(object) || !Owners(type).All(ShowsAllItsState))
            {
                throw new ArgumentException($"{type} cannot be compared; use numbers, a string or an array");
            }
            var fields = new Dictionary<string, FieldInfo>();
            foreach (FieldInfo field in Owners(type).SelectMany(owner => owner.GetFields(Declared)))
            {
                string name = NameOf(field);
                if (!fields.TryAdd(name, field)) throw new ArgumentException($"{type} has two fields named {name}");
            }
            return fields;
        }

        private static IEnumerable<Type> Owners(Type type)
        {
            for (; type != typeof(object) && type != typeof(ValueType); type = type.BaseType ?? typeof(object)) yield return type;
        }

        private static bool ShowsAllItsState(Type type)
        {
            // A fixed buffer or an inline array has a field for its first element alone.
            if (type.CustomAttributes.Any(a => a.AttributeType.Name is "UnsafeValueTypeAttribute" or "InlineArrayAttribute")) return false;
            if (!IsOfTheLibrary(type)) return true;
            // The library's private fields differ from one runtime to the next.
            FieldInfo[] fields = type.GetFields(Declared);
            return fields.Length > 0 && fields.All(field => field.IsPublic);
        }
    }
}
