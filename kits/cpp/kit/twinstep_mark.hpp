// What game code needs of the twinstep kit: mark, and the Value that it takes. This header needs no
// exceptions, no RTTI and no header of the operating system. The adapter includes twinstep.hpp.
#ifndef TWINSTEP_MARK_HPP
#define TWINSTEP_MARK_HPP

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>
#ifdef __cpp_lib_ranges
#include <ranges>
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "twinstep copies arrays as they lie in memory, which must be little-endian"
#endif

namespace twinstep {

// ---- Values ----

class Value;
struct Member;
using List = std::vector<Value>;
using Map = std::vector<Member>;  // Written as {{"x", x}, {"y", y}}

/// An integer of any width, in decimal.
struct WideInteger {
    std::string digits;
};

namespace detail {

template <class, template <class> class Use, class T> struct Detect : std::false_type {};
template <template <class> class Use, class T> struct Detect<std::void_t<Use<T>>, Use, T>
    : std::true_type {};
template <template <class> class Use, class T> constexpr bool has = Detect<void, Use, T>::value;

template <class T> using ToValue = decltype(to_value(std::declval<const T&>()));
template <class T> using HasValue = decltype(std::declval<const T&>().has_value());
template <class T> using Mapped = typename T::mapped_type;
template <class T> using Hasher = typename T::hasher;
template <class T> using Element = std::decay_t<decltype(*std::begin(std::declval<const T&>()))>;
template <class T> using Data = decltype(std::data(std::declval<const T&>()));
template <class T> using Error = decltype(std::declval<const T&>().error());
template <class T> using ValueType = typename T::value_type;

/// The standard type that a pointer's class is, or derives from.
template <class... A> std::vector<A...> standard_base(const std::vector<A...>*);
template <class... A> std::deque<A...> standard_base(const std::deque<A...>*);
template <class... A> std::list<A...> standard_base(const std::list<A...>*);
template <class... A> std::set<A...> standard_base(const std::set<A...>*);
template <class... A> std::multiset<A...> standard_base(const std::multiset<A...>*);
template <class... A> std::map<A...> standard_base(const std::map<A...>*);
template <class... A> std::multimap<A...> standard_base(const std::multimap<A...>*);
template <class... A> std::unordered_map<A...> standard_base(const std::unordered_map<A...>*);
template <class... A> std::basic_string<A...> standard_base(const std::basic_string<A...>*);
template <class A> std::optional<A> standard_base(const std::optional<A>*);
template <class A, std::size_t N> std::array<A, N> standard_base(const std::array<A, N>*);
template <class T> using StandardBase = decltype(standard_base(std::declval<const T*>()));

template <class T> constexpr bool adds_to_a_standard_type() {
    if constexpr (has<StandardBase, T>) return sizeof(T) > sizeof(StandardBase<T>);
    return false;
}

/// Whether T is a sequence by trade. A class that only has begin and end may hold more.
template <class T> constexpr bool is_sequence() {
#ifdef __cpp_lib_ranges
    if (std::ranges::view<T>) return true;
#endif
    return has<Element, T> && (std::is_array_v<T> || has<ValueType, T>);
}

/// Finds out whether T has only the to_value of a base class, which misses what T adds.
namespace slicing {

/// This overload wins unless one takes T itself.
struct Inexact {};
template <class T> Inexact to_value(const T&);
template <class T> using Inherits =
    std::enable_if_t<std::is_same_v<decltype(to_value(std::declval<const T&>())), Inexact>>;

}  // namespace slicing

template <class T> struct SmallerBase {
    template <class Base,
              std::enable_if_t<std::is_base_of_v<Base, T> && sizeof(Base) < sizeof(T), int> = 0>
    operator const Base&() const;
};

template <class T> constexpr bool is_sliced =
    has<slicing::Inherits, T>&& has<ToValue, SmallerBase<T>>;

template <class T> constexpr bool is_number =
    std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

/// A MessagePack extension: a wide integer, or an array of numbers.
struct Extension {
    int type;
    std::string bytes;
};

/// The type of an Extension that holds why a value is refused. Packing it throws, with its name.
inline constexpr int refusal = -1;

/// A char array ends at its first zero, as a C string does, but nothing may follow that.
inline std::optional<std::string> c_string(std::string_view chars) {
    const std::size_t end = chars.find('\0');
    if (chars.find_first_not_of('\0', end) != std::string_view::npos) return std::nullopt;
    return std::string(chars.substr(0, end));
}

template <class T> Extension number_array(const T* numbers, std::size_t count) {
    constexpr int rank = sizeof(T) == 8 ? 3 : static_cast<int>(sizeof(T)) / 2;
    constexpr int type =
        std::is_floating_point_v<T> ? 7 + rank : 2 * rank + (std::is_signed_v<T> ? 1 : 2);
    return {type, std::string(reinterpret_cast<const char*>(numbers), count * sizeof(T))};
}

}  // namespace detail

/// What a game reports or is given. It is made from a number, bool, enum, string, optional,
/// sequence or map with string keys, or from a type of yours that has `twinstep::Value
/// to_value(const T&)`.
class Value {
public:
    using Variant = std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double,
                                 std::string, List, Map, detail::Extension>;

    Value();
    Value(List list);
    Value(Map map);
    template <class T> Value(const T& value);

    // Reading a value can throw, so the members below need twinstep.hpp.

    /// Throws unless the value fits T: bool, a number, std::string, Value, or a vector of these.
    template <class T> T as() const;
    /// The member of a map, or nullptr.
    inline const Value* find(std::string_view key) const;
    /// The member of a map, or the element of a list. Both throw if there is none.
    inline const Value& operator[](std::string_view key) const;
    inline const Value& operator[](std::size_t index) const;
    /// Throws unless T is the alternative that variant() holds.
    template <class T> const T& get() const;
    const Variant& variant() const { return held; }

private:
    template <class T> static Variant convert(const T& value);
    Variant held;
};

struct Member {
    std::string key;
    Value value;
};

inline Value::Value() = default;
inline Value::Value(List list) : held(std::move(list)) {}
inline Value::Value(Map map) : held(std::move(map)) {}
template <class T> Value::Value(const T& value) : held(convert(value)) {}

template <class T> Value::Variant Value::convert(const T& value) {
    using namespace detail;
    static_assert(has<ToValue, T> || !adds_to_a_standard_type<T>(),
                  "this type adds members to a standard one, so give it a to_value function");
    if constexpr (has<ToValue, T>) {
        static_assert(!is_sliced<T>,
                      "this type adds members to its base, so it needs a "
                      "to_value function of its own");
        return Value(to_value(value)).held;
    } else if constexpr (std::is_same_v<T, std::nullptr_t> || std::is_same_v<T, bool>) {
        return value;
    } else if constexpr (std::is_same_v<T, WideInteger>) {
        return Extension{0, value.digits};
    } else if constexpr (std::is_enum_v<T>) {
        return convert(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (is_number<T>) {
        using Integer = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
        return static_cast<std::conditional_t<std::is_integral_v<T>, Integer, double>>(value);
    } else if constexpr (std::is_array_v<T> && std::is_same_v<std::remove_extent_t<T>, char>) {
        if (auto text = c_string({value, std::extent_v<T>})) return *std::move(text);
        return Extension{refusal,
                         "a char array goes on after a zero; report a std::string or a "
                         "std::vector that is made from it"};
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
        if constexpr (std::is_pointer_v<T>) {
            if (!value) return nullptr;
        }
        return std::string(std::string_view(value));
    } else if constexpr (has<HasValue, T>) {
        static_assert(!has<Error, T>,
                      "this type may hold an error, so give it a to_value function");
        if (!value.has_value()) return nullptr;
        Variant inner = Value(*value).held;
        if (!std::holds_alternative<std::nullptr_t>(inner)) return inner;
        return Extension{refusal, "an optional holds a null, and so would look empty"};
    } else if constexpr (has<Mapped, T>) {
        Map map;
        for (const auto& [key, member] : value) map.push_back({std::string(key), member});
        return map;
    } else {
        static_assert(is_sequence<T>(),
                      "give this type a function twinstep::Value to_value(const T&)");
        static_assert(!has<Hasher, T>, "an unordered set has no order to compare: sort it first");
        if constexpr (has<Data, T> && is_number<Element<T>>) {
            return number_array(std::data(value), std::size(value));
        } else {
            return List(std::begin(value), std::end(value));
        }
    }
}

// ---- Marks ----

namespace detail {

/// Records a mark. It is null unless twinstep has asked for marks.
inline std::atomic<void (*)(std::string_view, const Value&, std::string_view, int)> add_mark{
    nullptr};

}  // namespace detail

/// Returns the value. While twinstep looks for the cause of a difference, it also records it.
template <class T> T mark(std::string_view label, T&& value, const char* file = __builtin_FILE(),
                          int line = __builtin_LINE()) {
    if (const auto add = detail::add_mark.load(std::memory_order_relaxed))
        add(label, value, file, line);
    return std::forward<T>(value);
}

}  // namespace twinstep

#endif
