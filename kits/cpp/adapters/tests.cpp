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
