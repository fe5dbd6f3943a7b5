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

        public static Dictionary<string, FieldInfo> Of(Type type) => Known.GetOrAdd(type, Find);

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
                // The compiler keeps the property X in a field such as <X>k__BackingField.
                string name = field.Name.TrimStart('<').Split('>')[0];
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
            if (!$"{type.Namespace}.".StartsWith("System.", StringComparison.Ordinal)) return true;
            // The library's private fields differ from one runtime to the next.
            FieldInfo[] fields = type.GetFields(Declared);
            return fields.Length > 0 && fields.All(field => field.IsPublic);
        }
    }
}
