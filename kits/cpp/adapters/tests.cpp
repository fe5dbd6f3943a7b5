// What the kit game cannot reach: C++'s own types. The expected bytes follow from MessagePack's
// spec.
#include <cassert>
#include <deque>

#include "twinstep.hpp"

using namespace std::string_literals;
using twinstep::List;
using twinstep::Map;
using twinstep::Value;

struct Hero {
    int hp;
};
Value to_value(const Hero& hero) { return Map{{"hp", hero.hp}}; }

struct Minion : Hero {};
struct Boss : Hero {
    int gold;
};
template <class T> struct Tamed : Hero { T owner; };
template <class T> Value to_value(const Tamed<T>& tamed) { return List{tamed.hp, tamed.owner}; }

struct Names : std::vector<std::string> {};
template <class T> struct Bag : std::vector<T> { int gold; };
struct Title : std::string {
    int rank;
};
struct Party {
    std::vector<int> members;
    int gold;
    auto begin() const { return members.begin(); }
    auto end() const { return members.end(); }
};

// Each of these traits makes a type that would lose members fail to compile.
using twinstep::detail::adds_to_a_standard_type;
using twinstep::detail::is_sequence;
using twinstep::detail::is_sliced;
static_assert(is_sliced<Boss> && !is_sliced<Hero> && !is_sliced<Minion> && !is_sliced<Tamed<int>>);
static_assert(adds_to_a_standard_type<Bag<int>>() && adds_to_a_standard_type<Title>());
static_assert(!adds_to_a_standard_type<Names>() && is_sequence<Names>() && !is_sequence<Party>());

enum class Side { left, right };

std::string packed(const Value& value) {
    twinstep::detail::Packer packer;
    packer.variables({{"v", value}});
    return packer.bytes.substr(3);
}

template <class Action> bool refuses(Action action, const char* words) {
    try {
        action();
    } catch (const std::exception& error) {
        return std::strstr(error.what(), words) != nullptr;
    }
    return false;
}

int main() {
    assert(packed(std::vector{Hero{-1}}) == "\x91\x81\xa2hp\xff");
    assert(packed(std::deque{Side::right}) == "\x91\x01");
    assert(packed(std::vector{true, false}) == "\x92\xc3\xc2");
    assert(packed(std::map<std::string, std::optional<int>>{{"x", {}}}) == "\x81\xa1x\xc0");
    const std::int16_t grid[2][1] = {{1}, {-2}};  // NOLINT(modernize-avoid-c-arrays)
    assert(packed(grid) == "\x92\xd5\x03\x01\x00\xd5\x03\xfe\xff"s);
    assert(packed("text") == "\xa4text");
    assert(packed(std::vector{std::byte{7}}) == "\x91\x07");

    for (const char* text : {"\xe9", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
        assert(refuses([&] { packed(text); }, "variable v: a string is not UTF-8"));
    }
    assert(refuses([] { packed(Map{{"x", 1}, {"x", 2}}); }, "twice"));
    assert(packed(Tamed<int>{{1}, 2}) == "\x92\x01\x02");
    assert(packed(static_cast<const char*>(nullptr)) == "\xc0");
    const char rows[2][3] = {{'a', 'b', 'c'}, {'d'}};  // NOLINT(modernize-avoid-c-arrays)
    assert(packed(rows) == "\x92\xa3\x61\x62\x63\xa1\x64");
    assert(refuses([] { packed("x\0y"); }, "variable v: a char array goes on after a zero"));
    const std::optional<std::optional<int>> hollow(std::in_place);
    assert(refuses([&] { packed(hollow); }, "variable v: an optional holds a null"));
    twinstep::detail::add_mark = twinstep::detail::Marks::add;
    assert(twinstep::mark("bytes", "\xe9"s) == "\xe9");
    Value deep = 0;
    for (int i = 0; i < 200; ++i) deep = List(1, deep);
    assert(refuses([&] { packed(deep); }, "200 deep"));  // The map of variables counts too.

    const Value input = twinstep::detail::JsonReader::parse(R"({"aim":[1,2.5],"n":-1})");
    assert((input["aim"].as<std::vector<float>>() == std::vector{1.0F, 2.5F}));
    assert(input["n"].as<std::int8_t>() == -1 && !input.find("fire"));
    assert(refuses([&] { input["n"].as<unsigned>(); }, "does not fit"));
    assert(refuses([&] { input["aim"][1].as<int>(); }, "not of the type"));

    const twinstep::Function half = [](int n) { return n / 2; };
    assert(refuses([&] { half({}); }, "number of arguments"));
    assert(refuses([&] { half(List{"two"}); }, "not of the type"));
}
