// The kit game, whose rules are in spec/kit-game.md.
#include <clocale>
#include <iostream>
#include <numeric>

#include "twinstep.hpp"

int one_to_add();  // In game_code.cpp

using twinstep::List;
using twinstep::Map;
using twinstep::mark;
using twinstep::Value;
using Bytes = std::vector<std::uint8_t>;

template <class T> std::array<T, 3> extremes() {
    return {std::numeric_limits<T>::min(), 1, std::numeric_limits<T>::max()};
}

Map values() {
    using Real = std::numeric_limits<double>;
    using Wide = twinstep::WideInteger;
    return {
        {"null", nullptr},
        {"true", true},
        {"false", false},
        {"floats", List{1.0, -0.0, Real::infinity(), -Real::infinity(), Real::quiet_NaN()}},
        {"single", 0.1F},
        {"wide", List{Wide{"18446744073709551616"}, Wide{"-9223372036854775809"}}},
        {"int8", extremes<std::int8_t>()},
        {"uint8", extremes<std::uint8_t>()},
        {"int16", extremes<std::int16_t>()},
        {"uint16", extremes<std::uint16_t>()},
        {"int32", extremes<std::int32_t>()},
        {"uint32", extremes<std::uint32_t>()},
        {"int64", extremes<std::int64_t>()},
        {"uint64", extremes<std::uint64_t>()},
        {"float32", std::array{0.1F, -0.0F}},
        {"float64", std::array{0.1, -0.0}},
    };
}

struct KitGame {
    std::string program, at;
    std::uint64_t seed = 0;
    int total = 0, looks = 0;
    Value input;

    void load(const std::string& text) {
        if (text == "refuse") throw std::invalid_argument("refused");
        program = text;
    }

    void reset(std::uint64_t new_seed) {
        seed = new_seed;
        total = looks = 0;
        at = "start";
    }

    void restore_total(int saved) {
        total = saved;
        at = "restored";
    }

    std::optional<Value> shown() const {
        if (at == "input") return input;
        if (at == "values") return Value(values());
        if (at == "bytes") {
            Bytes bytes(static_cast<std::size_t>(seed - 1));
            std::iota(bytes.begin(), bytes.end(), std::uint8_t{0});
            return Value(bytes);
        }
        if (at != "deep") return std::nullopt;
        Value deep = 0;
        for (std::uint64_t i = 0; i < seed; ++i) deep = List(1, deep);
        return deep;
    }

    twinstep::Observation observe() {
        ++looks;
        if (at == "marks") mark("observe", looks);
        twinstep::Observation seen;
        seen.at = at;
        seen.vars = {{"program", program}, {"seed", seed}, {"total", total}, {"looks", looks}};
        if (const auto value = shown()) seen.vars.push_back({"shown", *value});
        if (at != "wait")
            seen.offered = {"add",    "marks", "flood", "print", "throw",
                            "values", "bytes", "deep",  "wait",  "end"};
        if (at == "add") seen.output = {program};
        if (at == "end") seen.ending = "done";
        return seen;
    }
};

struct Listed : KitGame {
    void choose(const std::string& choice) {
        at = choice;
        if (choice == "add") total += one_to_add();
        if (choice == "marks") {
            mark("first", total);
            mark("second", List{0.5, 1.5});
        }
        if (choice == "flood") {
            for (int i = 0; i <= 10000; ++i) mark("flood", i);
        }
        if (choice == "print") std::cout << "a stray line\n";
        if (choice == "throw") throw std::runtime_error(program);
    }
    std::string save() const { return "\xc3\xa9" + std::to_string(total); }
    void restore(const std::string& saved) { restore_total(std::stoi(saved.substr(2))); }
};

struct Masked : KitGame {
    void choose(unsigned mask) {
        total += static_cast<int>(mask);
        at = mask == 0 ? "end" : "add";
    }
    Bytes save() const {
        const std::string text = "\xff" + std::to_string(total);
        return {text.begin(), text.end()};
    }
    void restore(const Bytes& saved) {
        restore_total(std::stoi(std::string(saved.begin() + 1, saved.end())));
    }
};

struct Structured : KitGame {
    void choose(const Value& value) {
        ++total;
        at = "input";
        input = value;
    }
    const int* save() const { return &total; }
    void restore(const int* saved) { restore_total(*saved); }
};

int main() {
    std::setlocale(LC_ALL, "");  // As many games do; the kit must not mind.
    const char* named = std::getenv("TWINSTEP_KIT_GAME");
    const std::string variant = named ? named : "listed";
    const twinstep::Engine engine{"cpp", "kit/1", "1"};
    if (variant == "buttons") {
        const twinstep::Buttons buttons{"a", "b", "c", "d", "e", "f", "g", "h",
                                        "i", "j", "k", "l", "m", "n", "o", "p"};
        twinstep::serve_game(Masked{}, engine, buttons);
    } else if (variant == "inputs") {
        twinstep::serve_game(Structured{}, engine, twinstep::Inputs{R"({"title":"anything"})"});
    } else if (variant == "functions") {
        const auto fail = [] { throw std::runtime_error("thrown"); };
        const std::map<std::string, twinstep::Function> functions{
            {"subtract", [](std::int64_t a, std::int64_t b) { return a - b; }},
            {"echo", [](const Value& value) { return value; }},
            {"nothing", [] {}},
            {"throw", fail},
            {"refuse", fail},
        };
        twinstep::serve_functions(functions, "cpp", "1");
    } else {
        twinstep::serve_game(Listed{}, engine);
    }
}
