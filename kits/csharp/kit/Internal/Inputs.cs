#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Twinstep.Internal
{
    /// <summary>Turns what <see cref="JsonReader"/> read into the type that the game asks for.</summary>
    internal static class Inputs
    {
        public static object? Read(object? value, Type type)
        {
            if (value == null && (!type.IsValueType || Nullable.GetUnderlyingType(type) != null)) return null;
            type = Nullable.GetUnderlyingType(type) ?? type;
            if (type.IsInstanceOfType(value)) return value;
            TypeCode code = Type.GetTypeCode(type);
            switch (value)
            {
                case string name when type.IsEnum:
                    return Enum.Parse(type, name, ignoreCase: !Enum.IsDefined(type, name));
                case long or ulong when type.IsEnum:
                    // ToObject alone would cut off the high bits of a number that is too wide.
                    return Enum.ToObject(type, Convert.ChangeType(value, code, CultureInfo.InvariantCulture));
                case long or ulong when code is >= TypeCode.SByte and <= TypeCode.Double:
                case double when code == TypeCode.Single:
                    return Convert.ChangeType(value, code, CultureInfo.InvariantCulture);
                case List<object?> list when type.IsArray:
                    var array = Array.CreateInstance(type.GetElementType()!, list.Count);
                    for (int i = 0; i < list.Count; i++) array.SetValue(Read(list[i], type.GetElementType()!), i);
                    return array;
                case List<object?> list when Is(type, typeof(List<>)):
                    var elements = (IList)Activator.CreateInstance(type)!;
                    foreach (object? element in list) elements.Add(Read(element, type.GenericTypeArguments[0]));
                    return elements;
                case Dictionary<string, object?> map when Is(type, typeof(Dictionary<,>)):
                    var members = (IDictionary)Activator.CreateInstance(type)!;
                    foreach (var member in map) members.Add(member.Key, Read(member.Value, type.GenericTypeArguments[1]));
                    return members;
                case Dictionary<string, object?> map when code == TypeCode.Object:
                    return ReadFields(map, type);
                default:
                    throw new ArgumentException($"an input of type {value?.GetType().Name ?? "null"} does not fit {type}");
            }
        }

        private static bool Is(Type type, Type generic) => type.IsGenericType && type.GetGenericTypeDefinition() == generic;

        private static object ReadFields(Dictionary<string, object?> map, Type type)
        {
            var fields = Fields.Of(type);
            object result = type.GetConstructor(Type.EmptyTypes)?.Invoke(null) ?? RuntimeHelpers.GetUninitializedObject(type);
            var filled = new HashSet<FieldInfo>();
            foreach (var member in map)
            {
                FieldInfo field = fields.GetValueOrDefault(member.Key)
                    ?? fields.FirstOrDefault(other => other.Key.Equals(member.Key, StringComparison.OrdinalIgnoreCase)).Value
                    ?? throw new ArgumentException($"{type} has no field for the input's member {member.Key}");
                if (!filled.Add(field)) throw new ArgumentException($"{type} has one field for two of the input's members, such as {member.Key}");
                field.SetValue(result, Read(member.Value, field.FieldType));
            }
            return result;
        }
    }
}
