#nullable enable
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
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
            var fields = new Dictionary<string, FieldInfo>();
            for (Type? owner = type; owner != null && owner != typeof(object) && owner != typeof(ValueType); owner = owner.BaseType)
            {
                // The library's private fields differ from one runtime to the next.
                bool library = $"{owner.Namespace}.".StartsWith("System.", StringComparison.Ordinal);
                FieldInfo[] declared = owner.GetFields(Declared);
                if (owner.IsPointer || (library && (declared.Length == 0 || Array.Exists(declared, field => !field.IsPublic))))
                {
                    throw new ArgumentException($"{type} cannot be compared; use numbers or a string");
                }
                foreach (FieldInfo field in declared)
                {
                    // The compiler keeps the property X in a field such as <X>k__BackingField.
                    string name = field.Name.TrimStart('<').Split('>')[0];
                    if (!fields.TryAdd(name, field)) throw new ArgumentException($"{type} has two fields named {name}");
                }
            }
            return fields;
        }
    }
}
